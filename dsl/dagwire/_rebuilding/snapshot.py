"""What one build gave, as plain values that can be compared with another process's."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID

from msgspec import Struct

from dagwire._model.body import Body
from dagwire._model.defs import DagDef
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._sites import CallSite, FunctionSite, Site, Span

_SCALARS = frozenset({str, int, bool, bytes, type(None)})
_SHOWN_AS_TEXT = (str, int, float, date, time, timedelta, Decimal, UUID, PurePath, Enum)
_MAX_DEPTH = 100
# These have parts of their own, or only say where something is written.
# A mapped group is described once, with the groups, and not again for each of its tasks.
_NOT_WIRING = frozenset(
    {"options", "inputs", "steps_of_tasks", "for_each", "site", "option_sites", "input_sites"}
)
_WIRING = [name for name in TaskPlan.__struct_fields__ if name not in {*_NOT_WIRING, "params"}]


class DagPart(NamedTuple):
    """One thing that a user writes: an option, an argument, or the shape of the graph."""

    dag_id: str
    task_id: str | None
    name: str
    """As a message calls it: "start_date", or "the argument 'day'"."""


Snapshot: TypeAlias = dict[DagPart, object]
"""Each part's value, as `plain` gives it. Any kind of Dag can be described in this way."""
Sites: TypeAlias = dict[DagPart, Site | None]

DAG_ID = "the Dag's id"
TASK_IDS = "the list of tasks"


def snapshot_of(dags: Iterable[DagDef | DagPlan]) -> tuple[Snapshot, Sites]:
    """Describe the Dags, and say where each part is written. A refused Dag has only options."""
    values: Snapshot = {}
    sites: Sites = {}
    for dag in dags:
        for task_id, name, value, site in _parts(dag):
            part = DagPart(str(dag.id), task_id, name)
            values[part], sites[part] = plain(value), site
    return values, sites


def differences(one: Snapshot, other: Snapshot, *, with_missing_dags: bool) -> list[DagPart]:
    """Return the parts whose values differ, with those that only one side has.

    A task or a Dag that only one side has counts once, not once for each of its parts.
    """
    if one == other:
        return []
    owners = {part[:2] for part in one} & {part[:2] for part in other}
    return [
        part
        for part in one | other
        if one.get(part) != other.get(part)
        and (part[:2] in owners or (with_missing_dags and part.name == DAG_ID))
        and (with_missing_dags or (part in one and part in other))
    ]


def plain(value: object, depth: int = 0) -> object:
    """Turn a value into nested tuples of text and numbers, with no address in memory.

    A set's order is left out. A function, a class or an unknown object gives only its name.
    """
    kind = type(value)
    if kind in _SCALARS:
        return value
    if depth > _MAX_DEPTH or kind in (Span, CallSite, FunctionSite):
        return None
    depth += 1
    if isinstance(value, tuple | list):
        return tuple([item if type(item) is str else plain(item, depth) for item in value])
    if isinstance(value, Struct):
        fields = [plain(getattr(value, name), depth) for name in value.__struct_fields__]
        return kind.__name__, *fields
    if isinstance(value, Body):
        return value.name, plain(_operator_arguments(value), depth)
    if isinstance(value, Mapping):
        return tuple([(plain(key, depth), plain(item, depth)) for key, item in value.items()])
    if isinstance(value, set | frozenset):
        return tuple(sorted((plain(item, depth) for item in value), key=repr))
    if isinstance(value, _SHOWN_AS_TEXT):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain([getattr(value, f.name, None) for f in dataclasses.fields(value)], depth)
    return getattr(value, "__qualname__", kind.__qualname__)


def _operator_arguments(body: Body) -> object:
    """Return what an operator's constructor was given, or None for any other task."""
    staged: Any = getattr(body, "staged", None)
    if staged is None:
        return None
    return sorted((staged.arguments or getattr(staged.operator, "partial_kwargs", {})).items())


def _parts(dag: DagDef | DagPlan) -> Iterator[tuple[str | None, str, object, Site | None]]:
    if isinstance(dag, DagDef) and dag._plan:
        dag = dag._plan
    yield None, DAG_ID, dag.id, dag.site
    sites = dag._options.sites if isinstance(dag, DagDef) else dag.option_sites
    for name, value in dag.options.items():
        yield None, name, value, sites.get(name, dag.site)
    if isinstance(dag, DagPlan):
        yield from _plan_parts(dag)


def _plan_parts(plan: DagPlan) -> Iterator[tuple[str | None, str, object, Site | None]]:
    for name, value in plan.params.defaults.items() if plan.params else ():
        yield None, f"the default of the param {name!r}", value, plan.option_sites["params"]
    yield None, "the docstring", plan.doc, plan.site
    yield None, TASK_IDS, (list(plan.tasks), plan.groups, plan.links), plan.site
    for task in plan.tasks.values():
        yield task.id, f"the task {task.id!r}", _wiring(task), task.site
        for name, value in task.options.items():
            yield task.id, name, value, task.option_sites.get(name, task.site)
        for name, source in task.inputs.items():
            yield task.id, f"the argument {name!r}", source, task.input_sites.get(name, task.site)


def _wiring(task: TaskPlan) -> list[object]:
    """Return the task's other fields. Most are empty, and are left out to save time."""
    return [part for name in _WIRING if (value := getattr(task, name)) for part in (name, value)]
