"""Finds a project's Python files, and the name under which each one is imported."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dagwire._problems import DagError, Problem, shown_path
from dagwire._project import Source as Source
from dagwire._wiring import TWIN_SUFFIX

Read = Callable[[str], bytes | None]

TWIN_FILE_SUFFIX = f"{TWIN_SUFFIX}.py"
_TWIN_HEADER = re.compile(rb"^(?:\xef\xbb\xbf)?# Generated from .* by `dagwire gen`", re.M)
_DOTTED_IMPORT = re.compile(r"^from +([\w.]*\.)(\w+) +import", re.M)
_INSTALLED = ("__pycache__", "node_modules", "site-packages")
_BUILD_OUTPUT = ("build", "dist")


def find_sources(path: str | os.PathLike[str]) -> list[Source]:
    """Return the hand-written Python files at or under `path`, in a stable order."""
    return [source_at(file) for file in python_files(path) if not is_twin(file)]


def python_files(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield every .py file, twins included, but none in a folder that `holds_sources` refuses."""
    start = Path(os.path.abspath(path))
    if not start.is_dir():
        if not (start.is_file() and start.suffix == ".py"):
            raise DagError([Problem(f"{shown_path(str(start))} is not a Python file or a folder")])
        yield start
        return
    pending = [start]
    links: list[Path] = []
    real_start = start.resolve()
    visited: set[Path] = set()
    # Links come last, so that a folder with two names is found under its own.
    while pending or links:
        folder = pending.pop() if pending else links.pop(0)
        real = folder.resolve()
        if real in visited or (visited and real_start.is_relative_to(real)):
            continue
        visited.add(real)
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        subfolders: list[Path] = []
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.name.endswith(".py") and entry.is_file():
                yield folder / entry.name
            elif os.path.isdir(entry) and holds_sources(folder / entry.name):
                (links if entry.is_symlink() else subfolders).append(folder / entry.name)
        pending.extend(reversed(subfolders))


def holds_sources(folder: Path) -> bool:
    """Return whether a folder is worth searching: it is not hidden, installed or build output."""
    if folder.name.startswith(".") or folder.name in _INSTALLED:
        return False
    if not os.access(folder, os.R_OK | os.X_OK):  # Such as a database's volume.
        return False
    if folder.name in _BUILD_OUTPUT:
        return (folder / "__init__.py").is_file()
    return not is_environment(folder)


def is_environment(path: Path) -> bool:
    """Return whether this is the folder of a virtual environment or a conda environment."""
    return any(os.path.exists(path / marker) for marker in ("pyvenv.cfg", "conda-meta"))


def read_file(path: str) -> bytes | None:
    """Return the file's content, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def source_at(path: Path, read: Read = read_file) -> Source:
    """Work out from which folder, and under which name, this file is imported."""
    *folders, _ = str(path).split(os.sep)
    depth = _depth_named_by_imports(path, folders, read)
    while _is_package(folders[: len(folders) - depth], read):
        depth += 1
    parts = [*folders[len(folders) - depth :], path.stem]
    if depth and path.stem == "__init__":
        parts.pop()
    return Source(path, path.parents[depth], ".".join(parts))


def import_roots(root: Path, read: Read = read_file) -> list[Path]:
    """Return `root`, and the folders that an editable install of its project would add."""
    folder = project_around(root, read)
    return list(dict.fromkeys([root, folder / "src", folder])) if folder else [root]


def project_around(root: Path, read: Read = read_file) -> Path | None:
    """Return the nearest folder, from `root` upwards, that has a pyproject.toml."""
    folders = (root, *root.parents)
    return next((each for each in folders if read(str(each / "pyproject.toml")) is not None), None)


def twin_of_source(path: str) -> str:
    """Return the path of the twin of this source file."""
    return path.removesuffix(".py") + TWIN_FILE_SUFFIX


def source_of_twin(path: str) -> str:
    """Return the path of the source file of this twin."""
    return path.removesuffix(TWIN_FILE_SUFFIX) + ".py"


def is_twin(path: Path) -> bool:
    """Return whether `dagwire gen` wrote this file."""
    return path.name.endswith(TWIN_FILE_SUFFIX) and has_twin_header(path.read_bytes())


def has_twin_header(content: bytes) -> bool:
    """Return whether the text has the comment that `dagwire gen` writes."""
    # Not only on the first line: a licence hook or a merge conflict may have pushed it down.
    return _TWIN_HEADER.search(content) is not None


def _is_package(folders: list[str], read: Read) -> bool:
    return folders[-1].isidentifier() and read(os.sep.join([*folders, "__init__.py"])) is not None


def _depth_named_by_imports(path: Path, folders: list[str], read: Read) -> int:
    """Return how many folders above the file its own imports treat as packages.

    A folder with no __init__.py is a package too, if the file imports a neighbour through it.
    """
    depth = 0
    text = (read(str(path)) or b"").decode("utf-8-sig", "replace")
    for prefix, name in _DOTTED_IMPORT.findall(text):
        packages = prefix.split(".")[:-1]
        if not depth < len(packages) < len(folders):
            continue
        if not any(packages) or (
            folders[-len(packages) :] == packages
            and (
                f"{name}.py" == path.stem + TWIN_FILE_SUFFIX
                or read(str(path.with_name(f"{name}.py"))) is not None
            )
        ):
            depth = len(packages)
    return depth
