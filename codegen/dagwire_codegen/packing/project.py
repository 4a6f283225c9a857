"""Finds the folder that is the project, and reads its settings."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from dagwire._problems import DagError, Problem, shown_path
from dagwire._sites import Span
from dagwire_codegen.sources import Source, import_roots

METADATA_FOLDER = ".metadata"
"""In the bundle's copy of the project: holds the project's own name and version."""


class ProjectFolder(NamedTuple):
    """The folder whose files and dependencies go into a bundle."""

    path: Path
    settings: dict[str, Any]
    """pyproject.toml's [project] table; empty if there is none."""
    roots: list[str]
    """The folders that every module may import from, relative to `path`."""

    def relative(self, path: Path) -> str:
        """Return the name that a file of the project has inside the bundle."""
        return path.relative_to(self.path).as_posix()


def find_project(folder: Path, sources: Sequence[Source]) -> ProjectFolder:
    """Find the nearest folder with a pyproject.toml, or else the one above the import roots."""
    roots = [*(source.root for source in sources), folder]
    top = Path(os.path.commonpath(roots))
    settings: dict[str, Any] = {}
    for candidate in _up_to_repository(top):
        if (candidate / "pyproject.toml").is_file():
            document = read_toml(candidate / "pyproject.toml")
            found = document.get("project", {})
            if {"poetry", "dagwire"} & set(document.get("tool", {})):
                top = candidate
            # dagwire's own examples are projects of their own, not parts of dagwire.
            if isinstance(found, dict) and found and found.get("name") != "dagwire":
                top, settings = candidate, found
                _check_name(found.get("name", "unnamed"), candidate / "pyproject.toml")
            break
    shared = [root for root in import_roots(folder) if root.is_relative_to(top) and root.is_dir()]
    relative = [root.relative_to(top).as_posix() for root in shared]
    return ProjectFolder(top, settings, [*relative, METADATA_FOLDER])


def _check_name(name: object, file: Path) -> None:
    """Refuse a name that uv and Python's package metadata cannot take."""
    if not (isinstance(name, str) and re.fullmatch(r"(?ai)[a-z0-9]([a-z0-9._-]*[a-z0-9])?", name)):
        message = f"{name!r} is not a valid project name"
        fix = "use ASCII letters and digits, with '-', '_' or '.' between them"
        raise DagError([Problem(message, Span(str(file), 1), fix=fix)])


def write_metadata(project: ProjectFolder, copy: Path) -> None:
    """Record the project's version and entry points in `copy`, for `importlib.metadata`."""
    name = re.sub(r"[\W_]+", "_", str(project.settings.get("name", "")))
    version = project.settings.get("version")
    if name and not version:  # Only its build backend can work it out, and an install has.
        version = next((each.version for each in metadata.distributions(name=name)), None)
    if name and version:
        info = copy / METADATA_FOLDER / f"{name}-0.dist-info"
        info.mkdir(parents=True)
        text = f"Metadata-Version: 2.1\nName: {project.settings['name']}\nVersion: {version}\n"
        (info / "METADATA").write_text(text, encoding="utf-8")
        (info / "entry_points.txt").write_text(_entry_points(project.settings), encoding="utf-8")


def _entry_points(settings: dict[str, Any]) -> str:
    groups = {
        **settings.get("entry-points", {}),
        "console_scripts": settings.get("scripts", {}),
        "gui_scripts": settings.get("gui-scripts", {}),
    }
    lines = []
    for group, entries in groups.items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    return "\n".join(lines) + "\n"


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a BOM. Raises DagError."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DagError([Problem("this file must be saved as UTF-8", Span(str(path), 1))]) from None


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. Raises DagError."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DagError([Problem(f"{shown_path(str(path))} is not valid TOML: {error}")]) from None


def place_of(text: str, file: Path) -> Span:
    """Return the first line of `file` that holds `text`, to point an error at."""
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if text in line:
            return Span(str(file), number, line.index(text) + 1)
    return Span(str(file), 1)


def _up_to_repository(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        yield each
        if (each / ".git").exists():
            return
