"""Building a packed project's Dags from its modules, with only what the bundle carries."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module

from dagwire._problems import DagError, problem_from_exception, report
from dagwire._registry import Registry, discover


def build(names: Iterable[str]) -> Registry:
    """Inside `collecting()`, a module that cannot be imported leaves the others' Dags standing."""
    modules = []
    for name in names:
        try:
            modules.append(import_module(name))
        except DagError as error:
            report(*error.problems)
        except (Exception, SystemExit) as error:
            report(problem_from_exception(error, f"importing {name}"))
    return discover(modules)
