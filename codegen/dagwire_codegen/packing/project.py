"""Which folder is the project, and which of its files go into a bundle."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from dagwire._problems import DagError, Problem, shown_path
from dagwire._sites import Span
from dagwire_codegen.packing.layout import is_bundle
from dagwire_codegen.sources import Source, holds_sources

METADATA_FOLDER = ".metadata"
"""In the bundle's copy of the project, which has no other hidden folder."""
MAX_FILES = 100_000
MAX_BYTES = 10**9
_NEVER = GitIgnoreSpec.from_lines([".*", "*.env", "*.pyc", "*.egg-info/"])

_Rules = list[tuple[Path, GitIgnoreSpec]]
"""Outermost first, each with the folder that its patterns are relative to."""


class ProjectFolder(NamedTuple):
    path: Path
    settings: dict[str, Any]
    """pyproject.toml's [project] table; empty if there is none."""
    roots: list[str]
    """The folders to put on sys.path, relative to `path`."""

    def relative(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()


def find_project(folder: Path, sources: Sequence[Source]) -> ProjectFolder:
    """The nearest folder with a pyproject.toml, or else the one that holds the import roots."""
    roots = [*(source.root for source in sources), folder]
    top = Path(os.path.commonpath(roots))
    settings: dict[str, Any] = {}
    for candidate in _up_to_repository(top):
        if (candidate / "pyproject.toml").is_file():
            document = read_toml(candidate / "pyproject.toml")
            found = document.get("project", {})
            if "poetry" in document.get("tool", {}):
                top = candidate
            # dagwire's own examples are projects of their own, not parts of dagwire.
            if isinstance(found, dict) and found and found.get("name") != "dagwire":
                top, settings = candidate, found
            break
    # Where an editable install of the project would look.
    roots += filter(Path.is_dir, [top / "src", top])
    relative = (root.relative_to(top).as_posix() for root in roots)
    return ProjectFolder(top, settings, [*dict.fromkeys(relative), METADATA_FOLDER])


def write_metadata(project: ProjectFolder, copy: Path) -> None:
    """So that `importlib.metadata.version` knows the project, as it would once installed."""
    name = re.sub(r"[\W_]+", "_", str(project.settings.get("name", "")))
    version = project.settings.get("version")
    if name and not version:  # Only its build backend can work it out, and an install has.
        version = next((each.version for each in metadata.distributions(name=name)), None)
    if name and version:
        info = copy / METADATA_FOLDER / f"{name}-0.dist-info"
        info.mkdir(parents=True)
        text = f"Metadata-Version: 2.1\nName: {project.settings['name']}\nVersion: {version}\n"
        (info / "METADATA").write_text(text, encoding="utf-8")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DagError([Problem("this file must be saved as UTF-8", Span(str(path), 1))]) from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DagError([Problem(f"{shown_path(str(path))} is not valid TOML: {error}")]) from None


def copy_files(project: Path, destination: Path) -> int:
    """Gives the number of files copied. Links are followed: the worker has no use for them."""
    files, size = [], 0
    for file in _files(project, _rules_above(project), ()):
        files.append(file)
        size += file.stat().st_size
        if len(files) > MAX_FILES or size > MAX_BYTES:
            message = (
                f"{project} holds more than {MAX_FILES:,} files or {MAX_BYTES // 10**6:,} MB to "
                f"pack; it passes that at {file.relative_to(project)}"
            )
            fix = "list what tasks do not need in .gitignore, or give the Dags their own folder"
            raise DagError([Problem(message, fix=fix)])
    for file in files:
        copy = destination / file.relative_to(project)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    return len(files)


def _files(folder: Path, rules: _Rules, parents: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in parents or (parents and not holds_sources(folder) and not _is_data(folder, parents)):
        return
    rules = [*rules, *_rules_in(folder / ".gitignore", folder)]
    for path in sorted(folder.iterdir()):
        if _NEVER.match_file(path.name + "/" * path.is_dir()) or _is_ignored(path, rules):
            continue
        if path.is_dir():
            yield from _files(path, rules, (*parents, real))
        elif path.is_file() and (path.suffix or not is_bundle(path)):
            yield path


def _is_data(folder: Path, parents: tuple[Path, ...]) -> bool:
    """Such as sql/build. Build output lies at the top of a project."""
    nested = len(parents) > 1 and not (folder.parent / "pyproject.toml").exists()
    return nested and folder.name in ("build", "dist")


def _is_ignored(path: Path, rules: _Rules) -> bool:
    for base, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(base).as_posix() + "/" * path.is_dir()).include
        if verdict is not None:
            return verdict
    return False


def _rules_above(project: Path) -> _Rules:
    folders = list(_up_to_repository(project))
    if not (folders[-1] / ".git").exists():
        folders = [project]
    repository = folders[-1]
    personal = _rules_in(_personal_ignore_file(project), repository)
    rules = [*personal, *_rules_in(repository / ".git/info/exclude", repository)]
    for folder in reversed(folders[1:]):
        rules += _rules_in(folder / ".gitignore", folder)
    # A project inside an ignored folder is no part of that repository.
    if project != repository and _is_ignored(project, rules):
        return [(project, spec) for _, spec in personal]
    return rules


def _personal_ignore_file(project: Path) -> Path:
    configured = ""
    if git := shutil.which("git"):
        command = [git, "config", "--path", "core.excludesFile"]
        configured = os.fsdecode(subprocess.run(command, cwd=project, capture_output=True).stdout)
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    return project / configured.strip() if configured.strip() else default


def _rules_in(file: Path, base: Path) -> _Rules:
    if not file.is_file():
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    try:
        return [(base, GitIgnoreSpec.from_lines(lines))]
    except ValueError as error:
        raise DagError([Problem(f"{shown_path(str(file))}: {error}")]) from None


def _up_to_repository(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        yield each
        if (each / ".git").exists():
            return
