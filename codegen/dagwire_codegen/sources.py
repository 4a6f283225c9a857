"""Finds a project's Python files, and the name under which each one is imported."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dagwire._problems import DagError, Problem, shown_path

TWIN_SUFFIX = "_ref.py"
_TWIN_HEADER = re.compile(rb"^(?:\xef\xbb\xbf)?# Generated from .* by `dagwire gen`", re.M)
_TWIN_IMPORT = re.compile(r"^[ \t]*from +([\w.]*\.)(\w+)_ref +import", re.M)
_INSTALLED = ("__pycache__", "node_modules", "site-packages")
_BUILD_OUTPUT = ("build", "dist")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


class Source(NamedTuple):
    """With `root` on sys.path, importing `module` runs `path`. Both paths are absolute."""

    path: Path
    root: Path
    module: str


def find_sources(path: str | os.PathLike[str]) -> list[Source]:
    """The hand-written Python files at or under `path`, in a stable order."""
    return [source_at(file) for file in python_files(path) if not is_twin(file)]


def python_files(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Every .py file, twins included, outside hidden folders, environments and build output."""
    start = Path(os.path.abspath(path))
    if not start.is_dir():
        if not (start.is_file() and start.suffix == ".py"):
            raise DagError([Problem(f"{shown_path(str(start))} is not a Python file or a folder")])
        yield start
        return
    pending = [start]
    while pending:
        folder = pending.pop()
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        subfolders = []
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.name.endswith(".py") and entry.is_file():
                yield folder / entry.name
            elif entry.is_dir(follow_symlinks=False) and holds_sources(folder / entry.name):
                subfolders.append(folder / entry.name)
        pending.extend(reversed(subfolders))


def holds_sources(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _INSTALLED:
        return False
    if not os.access(folder, os.R_OK | os.X_OK):  # Such as a database's volume.
        return False
    if folder.name in _BUILD_OUTPUT:
        return _is_package(folder)
    return not any((folder / marker).exists() for marker in _ENVIRONMENT_MARKERS)


def source_at(path: Path) -> Source:
    root = path.parent
    while _is_package(root):
        root = root.parent
    # Folders with no __init__.py are packages too when the file's import of its twin says so.
    named = _package_depth(path)
    if len(path.parents) > named > len(path.parts) - len(root.parts) - 1:
        root = path.parents[named]
    parts = [*path.parts[len(root.parts) : -1], path.stem]
    if parts[-1] == "__init__" and len(parts) > 1:
        parts.pop()
    return Source(path, root, ".".join(parts))


def twin_path(source: Path) -> Path:
    return source.with_name(source.stem + TWIN_SUFFIX)


def is_twin(path: Path) -> bool:
    return path.name.endswith(TWIN_SUFFIX) and has_twin_header(path.read_bytes())


def has_twin_header(content: bytes) -> bool:
    # Not only on the first line: a licence hook or a merge conflict may have pushed it down.
    return _TWIN_HEADER.search(content) is not None


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and os.path.isfile(f"{folder}/__init__.py")


def _package_depth(path: Path) -> int:
    """How many of its folders a file names in `from team.dags.sales_ref import ...`."""
    for prefix, stem in _TWIN_IMPORT.findall(path.read_bytes().decode("utf-8-sig", "replace")):
        packages = tuple(prefix.split(".")[:-1])
        if stem == path.stem and (prefix == "." or path.parts[-len(packages) - 1 : -1] == packages):
            return len(packages)
    return 0
