"""Finds the Dags and stub handlers that imported modules hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

from dagwire._model.defs import DagDef
from dagwire._problems import collecting, report
from dagwire._registry import Registry, absorb, add_once
from dagwire._wiring import classes

BUNDLES_MADE = "__dagwire_bundles__"
"""The global in which a module collects each Bundle that its import makes, named or not."""

_COLLECTIONS = (list, tuple, set, frozenset)


def discover(modules: Iterable[ModuleType]) -> Registry:
    """Return a Registry of the Bundles, DagDefs and Dag classes in these modules, each once."""
    found = dict.fromkeys(value for module in modules for value in held_by(module))
    bundles = [value for value in found if isinstance(value, Registry)]
    bundled = {item for bundle in bundles for item in bundle._items}
    loose = [value for value in found if not (isinstance(value, Registry) or value in bundled)]
    definitions = [item for item in (*bundled, *loose) if isinstance(item, DagDef)]
    built = {(dag.source, dag.id) for dag in definitions}
    sources = {dag.source for dag in definitions}

    merged = Registry()
    with collecting() as problems:
        for bundle in bundles:
            absorb(merged, bundle)
        for dag in loose:
            if isinstance(dag, DagDef):
                add_once(merged, dag)
            elif isinstance(dag, type) and (dag, classes.dag_id_of(dag)) not in built:
                if not (dag in sources and classes.is_template(dag)):
                    merged.register(dag)
    report(*problems)
    return merged


def held_by(module: ModuleType) -> Iterator[Registry | DagDef | type]:
    """Yield the Bundles, DagDefs and Dag classes in the module's globals, at any depth.

    It looks inside lists, tuples, sets, dicts, and the module's own classes and their objects.
    A Dag class that was only imported by name belongs to its own module, and is left out.
    """
    seen: set[int] = set()
    pending: list[tuple[Any, bool]] = [
        (value, False)
        for name, value in reversed([*vars(module).items()])
        if name != "__builtins__"
    ]
    while pending:
        value, is_nested = pending.pop()
        # `isinstance` would ask lazy proxies for their class, which makes them load.
        kind = type(value)
        if issubclass(kind, Registry | DagDef):
            yield value
        elif issubclass(kind, type) and classes.is_dag_class(value):
            is_local = "<locals>" in value.__qualname__
            if value.__module__ == module.__name__ or (is_nested and is_local):
                yield value
        elif id(value) not in seen and (inside := _contents(value, module.__name__)):
            seen.add(id(value))
            pending += [(item, True) for item in reversed(inside)]


def _contents(value: Any, module: str) -> list[object]:
    kind = type(value)
    items: Iterable[object] = ()
    if issubclass(kind, dict):
        items = dict.values(value)
    elif issubclass(kind, _COLLECTIONS):
        items = value
    elif kind is SimpleNamespace or (value if kind is type else kind).__module__ == module:
        items = vars(value).values() if kind.__dictoffset__ else ()
    return [item for item in items if type(item) not in (str, int, float)]
