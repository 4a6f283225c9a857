"""Turns the two arguments of `diff` into two places on disk."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import click

from dagwire_codegen.diffing.revisions import commit_named, export
from dagwire_codegen.git import repository_of


class Side(NamedTuple):
    """One version of the Dags."""

    label: str
    """As the user wrote it."""
    path: Path
    """The file or folder to load. At a revision, it may not exist."""
    top: Path
    """The repository or the project around `path`."""
    original_top: Path
    """The work tree of which `top` is a copy, or `top` itself."""
    missing_submodules: tuple[Path, ...] = ()

    @property
    def original_folder(self) -> Path:
        """Where `folder` is in the work tree."""
        return self.original_top / self.folder.relative_to(self.top)

    @property
    def folder(self) -> Path:
        """`path`, or the folder that holds it."""
        return self.path if self.path.is_dir() else self.path.parent

    def copied_to(self, top: Path) -> Side:
        """Return this side as it is in a copy of `top`."""
        return self._replace(path=top / self.path.relative_to(self.top), top=top)


def find_sides(old: str, new: str, scratch: Path) -> tuple[Side, Side]:
    """Return both sides. A revision is read at the other side's path, or else at this folder."""
    paths = [Path(text).resolve() for text in (old, new) if os.path.exists(text)]
    place = paths[0] if paths else Path.cwd()
    return _side(old, "OLD", place, scratch / "old"), _side(new, "NEW", place, scratch / "new")


def top_of(path: Path) -> Path:
    """Return the nearest folder with a `pyproject.toml` or a repository, or the path's own."""
    folder = path if path.is_dir() else path.parent
    for each in (folder, *folder.parents):
        if (each / "pyproject.toml").exists() or (each / ".git").exists():
            return each
    return folder.parent if folder.name == "dags" else folder


def _side(text: str, argument: str, place: Path, scratch: Path) -> Side:
    revision, has_path, inner = text.partition(":")
    if has_path and not os.path.exists(text):
        place = Path.cwd()
    repository = repository_of(place)
    commit = commit_named(repository, revision) if repository else None
    if os.path.exists(text):
        if commit and not has_path:
            message = f"{text!r} is both a path and a git revision; write ./{text} or {text}~0"
            raise click.BadParameter(message, param_hint=argument)
        path = Path(text).resolve()
        return Side(text, path, top_of(path), top_of(path))
    if not (repository and commit):
        hint = "; in a shallow clone, fetch it first" if repository else ""
        message = f"{text!r} is neither a path nor a git revision{hint}"
        raise click.BadParameter(message, param_hint=argument)
    if has_path:  # As in git, it starts at the top unless it starts with a dot.
        start = place if inner.partition("/")[0] in (".", "..") else repository
        place = Path(os.path.normpath(start / inner))
        if not place.is_relative_to(repository):
            raise click.BadParameter(f"{inner!r} is outside the repository", param_hint=argument)
    top = scratch / repository.name  # The folder may be a package, so its name counts.
    missing = export(repository, commit, top)
    side = Side(text, top / place.relative_to(repository), top, repository, tuple(missing))
    if has_path and not side.path.exists():
        raise click.BadParameter(f"{revision} has no {inner!r}", param_hint=argument)
    return side
