"""Importing a project's modules from source, with same-named ones in other folders kept apart."""

from __future__ import annotations

import importlib
import linecache
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType


class _FromSource(SourceFileLoader):
    """Never uses a .pyc: Python trusts one after an edit that keeps the size and the second."""

    def __init__(self, fullname: str, path: str, content: bytes | None = None) -> None:
        super().__init__(fullname, path)
        self._content = content

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self._content or self.get_data(self.path), self.path)


class Importer:
    """Puts one of the project's import roots on `sys.path` at a time, then the shared ones.

    `unwritten` gives, by path, the content of twins that are missing or stale on disk.
    """

    def __init__(self, shared: Sequence[Path], unwritten: Mapping[str, bytes | None]) -> None:
        close_importers()
        self._shared = list(map(str, shared))
        self._unwritten = unwritten
        self._paths: list[str] = []
        self._homes: dict[str, str] = {}
        """For each project module in `sys.modules`, the entry of `_paths` that it came from."""
        self._set_aside: dict[str, dict[str, ModuleType]] = defaultdict(dict)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        importlib.invalidate_caches()
        linecache.clearcache()

    def enter(self, root: Path) -> None:
        """From now on, an import finds what it would find for a module under `root`."""
        self.leave()
        self._paths = list(dict.fromkeys([str(root), *self._shared]))
        sys.path[:0] = self._paths
        for index, home in enumerate(self._paths):
            earlier = self._paths[:index]
            for name, module in self._set_aside[home].items():
                if not (earlier and PathFinder.find_spec(name.partition(".")[0], earlier)):
                    sys.modules[name] = module
                    self._homes[name] = home

    def leave(self) -> None:
        for name, module in self.modules().items():
            self._set_aside[self._homes[name]][name] = module
            del sys.modules[name]
        self._homes.clear()
        for path in self._paths:
            if path in sys.path:
                sys.path.remove(path)
        self._paths = []

    def modules(self) -> dict[str, ModuleType]:
        """The project's own modules that are imported now."""
        return {name: sys.modules[name] for name in self._homes if name in sys.modules}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        for folder in self._paths if path is None else path:
            file = os.path.join(folder, f"{name.rpartition('.')[2]}.py")
            if content := self._unwritten.get(file):
                self._homes[name] = self._homes.get(top, folder)
                return spec_from_file_location(name, file, loader=_FromSource(name, file, content))
        if not (PathFinder.find_spec(name, self._paths) if name == top else top in self._homes):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        home = self._homes.get(top)
        if name == top:
            place = next(iter(spec.submodule_search_locations or [spec.origin or ""]))
            home = str(Path(place).parent)
        if home is not None and home in self._paths:
            self._homes[name] = home
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _FromSource(name, spec.loader.path)
            return spec
        return None


def close_importers() -> None:
    """Forget the project that this process loaded last."""
    for finder in [each for each in sys.meta_path if isinstance(each, Importer)]:
        finder.leave()
        sys.meta_path.remove(finder)
