"""Chooses which of a project's files go into a bundle, and records why the others stay out."""

from __future__ import annotations

import os
import re
import shutil
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from dagwire._problems import DagError, Problem
from dagwire_codegen import git
from dagwire_codegen.packing.credentials import find_credential, is_environment_file
from dagwire_codegen.packing.layout import is_bundle
from dagwire_codegen.packing.patterns import PathParts, Pattern, read_patterns
from dagwire_codegen.packing.project import place_of
from dagwire_codegen.sources import is_environment
from dagwire_codegen.terminal.text import first_of

MAX_FILES = 100_000
MAX_BYTES = 10**9
_MOST_NAMED = 10

_NEVER = re.compile(r"\.git|\.dagwire|__pycache__|.*\.pyc|dagwire-libraries-\w{64}\.zip")
_MADE_BY_TOOLS = re.compile(
    r"node_modules|site-packages|.*\.egg-info|\.\w+_cache|\.git(ignore|attributes|keep|modules)"
    r"|\.(DS_Store|coverage|hypothesis|idea|nox|tox|vscode|python-version|pre-commit-config\.yaml)"
)
_READ_BY_TOOLS = re.compile(
    r"(requirements|constraints).*\.(txt|in)|.*\.lock|(pyproject|uv|poetry|pdm|pylock.*)\.toml"
    r"|pip\.(conf|ini)|Pipfile|Dockerfile.*|Makefile|(docker-)?compose.*\.ya?ml"
)
"""No task needs these, so one that holds a credential is left out, and does not stop `pack`."""


class Reason(Enum):
    """Why a file or folder stays out."""

    CREDENTIAL = "may hold credentials"
    IGNORED = "ignored by git"
    HIDDEN = "hidden, and not tracked by git"
    BUILD_OUTPUT = "build output"
    UNREADABLE = "missing or unreadable"
    EXCLUDED = "excluded in [tool.dagwire]"
    TOOLS = "made by a tool"


class Contents(NamedTuple):
    """The outcome for one project. Paths are relative to it, and a folder's ends with a slash."""

    files: list[str]
    left_out: dict[str, Reason]


def choose_files(project: Path) -> Contents:
    """Apply git's answer, the user's patterns and the rule on credentials. Raises DagError."""
    walk = _Walk(project)
    walk.folder(project, (), walk.ask_git(project.resolve()), None, ())
    for pattern in walk.patterns.include:
        if pattern not in walk.used:
            message = f"[tool.dagwire] include has {pattern.text!r}, which matches no file"
            place = place_of(pattern.text, project / "pyproject.toml")
            walk.problems.append(Problem(message, place, fix="create it, or remove the entry"))
    for fix, names in walk.not_checked_out.items():
        message = f"git tracks {first_of(names, _MOST_NAMED)}, which this checkout lacks"
        fix += ", or list what tasks do not need in [tool.dagwire] exclude"
        walk.problems.append(Problem(message, fix=fix))
    if walk.problems:
        raise DagError(walk.problems)
    return walk.contents


def copy_files(project: Path, contents: Contents, destination: Path) -> None:
    """Copy the chosen files. A link becomes a copy, since its target is not on the worker."""
    for name in contents.files:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(project / name, destination / name)


class _Choice(Enum):
    """What the user's patterns say about a path. The match nearest to the file decides."""

    INCLUDE = 1
    EXCLUDE = 2


class _Walk:
    """One pass over the project's folders, with git's answer for each of them at hand."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.patterns = read_patterns(project)
        self.contents = Contents([], {})
        self.problems: list[Problem] = []
        self.used: set[Pattern] = set()
        self.not_checked_out: dict[str, list[str]] = {}
        """The paths that a full checkout would add to the bundle, by how to get them."""
        self._size = 0
        self._neighbours: dict[Path, git.Listing] = {}
        self._real = project.resolve()
        # A project inside an ignored folder is no part of the repository around it.
        around = git.repository_of(self._real)
        self._stands_alone = around is None or (
            around != self._real and bool(shutil.which("git")) and git.is_ignored(self._real)
        )

    def ask_git(self, real: Path, deep: bool = True) -> git.Listing:
        """Ask the repository that the folder really lies in, wherever a link to it is."""
        top = git.repository_of(real)
        inside = real.is_relative_to(self._real)
        if inside and self._stands_alone and not (top and top.is_relative_to(self._real)):
            return git.list_files(self._real, real, in_repository=False, deep=deep)
        return git.list_files(top or real, real, in_repository=top is not None, deep=deep)

    def folder(
        self,
        folder: Path,
        parts: PathParts,
        listing: git.Listing,
        choice: _Choice | None,
        above: tuple[Path, ...],
    ) -> None:
        """Decide about each entry of a folder. `above` holds the real folders that lead to it."""
        above = (*above, folder.resolve())
        entries: dict[str, git.Listing] = {name: {} for name in os.listdir(folder)}
        for path, tracked in listing.items():
            name, _, rest = path.partition("/")
            entries.setdefault(name, {})[rest] = tracked
        for name, listed in sorted(entries.items()):
            if name != "." and not _NEVER.fullmatch(name):
                self._entry(folder / name, (*parts, name), listed, choice, above)

    def _entry(
        self,
        path: Path,
        parts: PathParts,
        listed: git.Listing,
        choice: _Choice | None,
        above: tuple[Path, ...],
    ) -> None:
        """Decide about one file or folder.

        `listed` is git's answer for what is inside it, or for the entry itself under "".
        """
        fetch = _how_to_check_out(path, listed)
        is_folder = os.path.isdir(path) or bool(fetch and "" not in listed)
        choice = self._choice(parts, is_folder) or choice
        reason = Reason.EXCLUDED if choice is _Choice.EXCLUDE else None
        if choice is None:
            reason = _default_reason(path, parts, listed)
        readable = os.access(path, os.R_OK | os.X_OK * is_folder)
        if fetch and not (reason or path.name.startswith(".")):
            self.not_checked_out.setdefault(fetch, []).append("/".join(parts))
        elif fetch or not (readable and (is_folder or path.is_file())):
            reason = reason or Reason.UNREADABLE
        elif not is_folder:
            if not (reason or choice) and path.is_symlink() and self._is_ignored(path.resolve()):
                reason = Reason.IGNORED
            reason = reason or self._add(path, parts)
        elif path.resolve() in above:
            return
        elif reason is None or self._is_searched(parts, reason):
            if reason:
                listed = {}
            elif "" in listed:  # A link, a submodule or a nested repository.
                listed = self.ask_git(path.resolve())
            self.folder(path, parts, listed, choice, above)
            return
        if reason:
            self.contents.left_out["/".join(parts) + "/" * is_folder] = reason

    def _choice(self, parts: PathParts, is_folder: bool) -> _Choice | None:
        including = [each for each in self.patterns.include if each.matches(parts, is_folder)]
        self.used.update(including)
        if any(each.matches(parts, is_folder) for each in self.patterns.exclude):
            if not any(each.path == parts for each in including):
                return _Choice.EXCLUDE
        return _Choice.INCLUDE if including else None

    def _is_searched(self, parts: PathParts, reason: Reason) -> bool:
        """Whether to look for included files inside a folder that stays out."""
        # `*.csv` is meant for the project's own folders, not for an environment's.
        ordinary = reason in (Reason.IGNORED, Reason.BUILD_OUTPUT)
        return any(
            each.names(parts) or (ordinary and each.leads_into(parts))
            for each in self.patterns.include
        )

    def _is_ignored(self, real: Path) -> bool:
        if real.parent not in self._neighbours:
            self._neighbours[real.parent] = self.ask_git(real.parent, deep=False)
        return real.name not in self._neighbours[real.parent]

    def _add(self, file: Path, parts: PathParts) -> Reason | None:
        """Add the file, unless it is a bundle or holds a credential."""
        name = "/".join(parts)
        if is_bundle(file):
            return Reason.TOOLS
        self._size += file.stat().st_size
        if len(self.contents.files) >= MAX_FILES or self._size > MAX_BYTES:
            message = (
                f"{self.project} holds more than {MAX_FILES:,} files or {MAX_BYTES // 10**6:,} MB "
                f"to pack; it passes that at {name}"
            )
            fix = "list what tasks do not need in [tool.dagwire] exclude, or in .gitignore"
            raise DagError([Problem(message, fix=fix)])
        if not any(each.path == parts for each in self.patterns.include):
            if is_environment_file(file.name) or is_environment_file(file.resolve().name):
                return Reason.CREDENTIAL
            if kind := find_credential(file, Path(name)):
                hidden = any(part.startswith(".") for part in parts)
                if not (hidden or _READ_BY_TOOLS.fullmatch(file.name)):
                    self.problems.append(_refusal(name, kind))
                return Reason.CREDENTIAL
            if git.is_lfs_pointer(file):
                message = f"{name} is only a Git LFS pointer, which a task would read as its data"
                fix = "run `git lfs pull`, or add it to exclude under [tool.dagwire]"
                self.problems.append(Problem(message, fix=fix))
        self.contents.files.append(name)
        return None


def _how_to_check_out(path: Path, listed: git.Listing) -> str | None:
    """Say how to get an entry that git tracks and has left out of this checkout, if it is one."""
    if git.Tracking.SPARSE in listed.values() and not os.path.lexists(path):
        return "add it with `git sparse-checkout add`"
    if listed.get("") and os.path.isdir(path) and not path.is_symlink():
        if os.access(path, os.R_OK) and not os.listdir(path):
            return "run `git submodule update --init --recursive`"
    return None


def _default_reason(path: Path, parts: PathParts, listed: git.Listing) -> Reason | None:
    """Say why an entry stays out when no pattern of the user's matches it."""
    if any(listed.values()):
        return None
    name, is_folder = parts[-1], os.path.isdir(path)
    if is_environment(path) or _MADE_BY_TOOLS.fullmatch(name):
        return Reason.TOOLS
    if is_folder and name in ("build", "dist") and not os.path.exists(path / "__init__.py"):
        if len(parts) == 1 or (path.parent / "pyproject.toml").exists():
            return Reason.BUILD_OUTPUT
    if not is_folder and is_environment_file(name):
        return Reason.CREDENTIAL
    if name.startswith("."):
        return Reason.HIDDEN
    if listed:
        return None
    is_empty = is_folder and not any(
        not name.endswith(".pyc") for _, _, names in os.walk(path) for name in names
    )
    return Reason.TOOLS if is_empty else Reason.IGNORED


def _refusal(name: str, kind: str) -> Problem:
    return Problem(
        f"{name} holds {kind}, and everyone who can read the bundle could read it",
        fix=f'keep it in a Connection, and take it out of the file or add "{name}" to exclude '
        "under [tool.dagwire] in pyproject.toml; or add the file to include there to ship it",
    )
