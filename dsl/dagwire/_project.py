"""Imports a project's Dag modules and builds their Dags, for the commands and for a bundle."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from dagwire._discovery import discover
from dagwire._importer import Importer
from dagwire._problems import DagError, Problem, problem_from_exception, report, shown_path
from dagwire._registry import Registry, absorb
from dagwire._sites import Span


class Source(NamedTuple):
    """One file of a project: with `root` on `sys.path`, importing `module` runs `path`.

    Both paths are absolute.
    """

    path: Path
    root: Path
    module: str


class ProjectDags:
    """The Dags and stub handlers of one project, and the import root that each came from."""

    def __init__(self, importer: Importer) -> None:
        self.importer = importer
        self.registry = Registry()
        self.roots: dict[str, Path] = {}
        """By Dag id: the folder from which its module was imported."""

    def load(self, sources: Iterable[Source]) -> bool:
        """Import the sources and build their Dags. Return False if an import failed.

        Inside `collecting()`, a broken module or Dag does not stop the others from loading.
        """
        by_root: dict[Path, list[Source]] = defaultdict(list)
        for source in sources:
            by_root[source.root].append(source)
        failures: dict[object, Problem] = {}
        for root, own_sources in by_root.items():
            self.importer.enter(root)
            found = discover(_import_all(own_sources, failures))
            for dag_id in (*found.plans, *(dag_id for dag_id, _ in found.handlers)):
                self.roots.setdefault(dag_id, root)
            absorb(self.registry, found)
        report(*failures.values())
        return not failures

    def enter(self, dag_id: str) -> None:
        """Make the imports inside this Dag's tasks find the modules beside it."""
        self.importer.enter(self.roots[dag_id])


def _import_all(sources: list[Source], failures: dict[object, Problem]) -> list[ModuleType]:
    """Return the modules that could be imported, and add the others' problems to `failures`."""
    modules = []
    for source in sources:
        try:
            modules.append(_imported(source))
        except DagError as error:
            failures.update({problem: problem for problem in error.problems})
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            doing = f"importing {source.path.name}"
            problem = problem_from_exception(error, doing, Span(str(source.path), 1))
            # A broken helper fails in the same place for each module that imports it.
            failures.setdefault(problem.span, problem)
    return modules


def _imported(source: Source) -> ModuleType:
    place = Span(str(source.path), 1)
    if "." in source.path.stem:
        message = "Python cannot import this file, because of the dot in its name"
        raise DagError([Problem(message, place, fix="rename it")])
    top = source.module.partition(".")[0]
    module = sys.modules.get(top)
    if module is None or _is_under(module, source.root / top):
        module = import_module(source.module)
        if _is_under(module, source.path.with_suffix("")) or source.path.stem == "__init__":
            return module
    other = getattr(module, "__file__", None)
    taken_by = shown_path(other) if other else "a module built into Python"
    message = f"the module name {module.__name__!r} is taken by {taken_by}"
    raise DagError([Problem(message, place, fix=f"rename {top!r}")])


def _is_under(module: ModuleType, stem: Path) -> bool:
    """Return whether the module is `stem`.py, or the package `stem`."""
    places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
    wanted = {os.path.realpath(stem), os.path.realpath(f"{stem}.py")}
    return any(place and os.path.realpath(place) in wanted for place in places)
