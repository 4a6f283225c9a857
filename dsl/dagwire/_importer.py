"""Imports a project's modules, and keeps apart those of one name in different folders."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType


class Importer:
    """Puts one of the project's import roots on `sys.path` at a time, then the `shared` ones."""

    def __init__(self, shared: Sequence[Path]) -> None:
        close_importers()
        self._shared = list(map(str, shared))
        self._paths: list[str] = []
        self._homes: dict[str, str] = {}
        """For each project module in `sys.modules`, the entry of `_paths` that it came from."""
        self._set_aside: dict[str, dict[str, ModuleType]] = defaultdict(dict)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def enter(self, root: Path) -> None:
        """Make imports find what they would find for a module under `root`."""
        paths = list(dict.fromkeys([str(root), *self._shared]))
        if paths == self._paths:
            return
        self.leave()
        self._paths = paths
        sys.path[:0] = paths
        for index, home in enumerate(paths):
            earlier = paths[:index]
            for name, module in self._set_aside[home].items():
                if not (earlier and PathFinder.find_spec(name.partition(".")[0], earlier)):
                    sys.modules[name] = module
                    self._homes[name] = home

    def leave(self) -> None:
        """Take the project's folders off `sys.path`, and set its modules aside for later."""
        for name, module in self.modules().items():
            self._set_aside[self._homes[name]][name] = module
            del sys.modules[name]
        self._homes.clear()
        for path in self._paths:
            if path in sys.path:
                sys.path.remove(path)
        self._paths = []

    def modules(self) -> dict[str, ModuleType]:
        """Return the project's own modules that are imported now."""
        return {name: sys.modules[name] for name in self._homes if name in sys.modules}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Find a module of the project as Python does, and record which root it came from."""
        top = name.partition(".")[0]
        if not (PathFinder.find_spec(name, self._paths) if name == top else top in self._homes):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        home = self._homes.get(top)
        if name == top:
            places = spec.submodule_search_locations or [spec.origin or ""]
            home = os.path.dirname(next(iter(places)))
        if home is None or home not in self._paths:
            return None
        self._homes[name] = home
        return spec


def close_importers() -> None:
    """Forget the project that this process loaded last."""
    for finder in [each for each in sys.meta_path if isinstance(each, Importer)]:
        finder.leave()
        sys.meta_path.remove(finder)
