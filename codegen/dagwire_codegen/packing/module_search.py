"""Looks for modules among a bundle's files, without importing any."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

# The worker's Python may be newer than this one.
_ALWAYS_THERE = {*sys.stdlib_module_names, "annotationlib", "compression", "__main__"}
_ALWAYS_THERE |= {"dagwire", "dagwire_generated"}


class Found(NamedTuple):
    """A module that the bundle has."""

    file: Path | None = None
    """Its source, if it is one of the project's own."""
    folders: tuple[Path, ...] = ()
    """Where its submodules are."""
    is_closed: bool = False
    """Whether a submodule with no file is surely missing. A library, like six, can make one up."""


class ModuleSearch:
    """Searches the project's import roots and the libraries."""

    def __init__(self, project: Path, roots: Sequence[str], libraries: Path) -> None:
        self._project = project
        lines = (
            line.strip()
            for file in libraries.glob("*.pth")
            for line in file.read_text(errors="replace").splitlines()
        )
        extra = [libraries / line for line in lines if line and os.path.isdir(libraries / line)]
        self._path = [*(project / root for root in roots), libraries, *extra]
        self._listing = cache(_modules_in)

    def find(self, name: str, first: Path) -> Found | None:
        """Find the module `name`, looking in the import root `first` before the others."""
        parent, _, last = name.rpartition(".")
        if not parent:
            # setuptools brings distutils back through an import hook.
            if name in _ALWAYS_THERE or (name == "distutils" and self.find("setuptools", first)):
                return Found()
            return self._find_in([first, *self._path], name)
        if (package := self.find(parent, first)) is None:
            return None
        return self._find_in(package.folders, last) or (None if package.is_closed else Found())

    def _find_in(self, folders: Sequence[Path], name: str) -> Found | None:
        holders = [folder for folder in folders if name in self._listing(folder)]
        parts = tuple(folder / name for folder in holders if (folder / name).is_dir())
        for folder in holders:
            is_ours = folder.is_relative_to(self._project)
            if (file := folder / name / "__init__.py").is_file():
                return Found(file if is_ours else None, parts, is_ours)
            if (file := folder / f"{name}.py").is_file():
                return Found(file if is_ours else None)
            if not (folder / name).is_dir():  # A compiled module.
                return Found()
        return Found(None, parts, True) if parts else None


def _modules_in(folder: Path) -> set[str]:
    entries = list(folder.iterdir()) if folder.is_dir() else []
    files = {each.name.partition(".")[0] for each in entries if each.suffix in (".py", ".so")}
    return files | {each.name for each in entries if each.is_dir()}
