"""Imports a project's modules from their source, and its twins before they are written."""

from __future__ import annotations

import importlib
import linecache
import os
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from dagwire._importer import Importer
from dagwire_codegen.discovery.compiled import CompiledModules


class _FromSource(SourceFileLoader):
    """Loads a module from the given content, or from its file as it is now, never from a .pyc."""

    def __init__(
        self, fullname: str, path: str, compiled: CompiledModules, content: bytes | None = None
    ) -> None:
        super().__init__(fullname, path)
        self._compiled, self._content = compiled, content

    def get_code(self, fullname: str) -> CodeType:
        return self._compiled.code(self._content or self.get_data(self.path), self.path)


class SourceImporter(Importer):
    """Imports the project as it is on disk now, for a command.

    `unwritten` gives, by path, the content of twins that are missing or stale on disk, and None
    for those that are to be removed.
    """

    def __init__(self, shared: Sequence[Path], unwritten: Mapping[str, bytes | None]) -> None:
        super().__init__(shared)
        self._unwritten = unwritten
        self._compiled = CompiledModules()
        importlib.invalidate_caches()
        linecache.clearcache()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Find a module of the project, and have it compiled from its source."""
        for folder in self._paths if path is None else path:
            file = os.path.join(folder, f"{name.rpartition('.')[2]}.py")
            if content := self._unwritten.get(file):
                self._homes[name] = self._homes.get(name.partition(".")[0], folder)
                loader = _FromSource(name, file, self._compiled, content)
                return spec_from_file_location(name, file, loader=loader)
            if file in self._unwritten:
                message = f"No module named {name!r}: that twin's source is gone or has no Dag"
                hint = "after renaming a file, import the twin by its new name"
                raise ModuleNotFoundError(f"{message}; {hint}", name=name)
        spec = super().find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.loader.path, self._compiled)
        return spec
