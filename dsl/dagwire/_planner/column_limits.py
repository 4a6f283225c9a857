"""Options that do not fit Airflow's tables. SQLite would store them, and PostgreSQL does not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from dagwire._planner.order import reached_from
from dagwire._problems import Problem
from dagwire._values.jsonb import unstorable_part

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan
    from dagwire._sites import Site

_MAX_INTEGER = 2**31 - 1
_MAX_OWNERS = 2000
_MAX_LENGTHS = {
    "dag_display_name": 2000,
    "task_display_name": 2000,
    "executor": 1000,
    "pool": 256,
    "queue": 256,
}


def column_problems(plan: DagPlan) -> Iterator[Problem]:
    """Report text that is too long or cannot be stored, and weights that add up to too much."""
    yield from _text_problems(plan.options, plan.option_sites)
    defaults = plan.params.defaults if plan.params else {}
    for name, default in defaults.items():
        yield from _unstorable(
            f"the default of the param {name!r}", default, plan.option_sites["params"]
        )
    for group in plan.groups.values():
        for name, value in group.options.items():
            yield from _unstorable(
                f"{name} of the group {group.id!r}", value, group.site or plan.site
            )
    for link in plan.links:
        yield from _unstorable(
            f"the label of an edge to {link.downstream!r}", link.label, plan.site
        )
    written = [task for task in plan.tasks.values() if not task.added]
    yield from dict.fromkeys(p for t in written for p in _text_problems(t.options, t.option_sites))
    owners = {task.options["owner"]: task for task in written if "owner" in task.options}
    # A task that names no owner adds the default one.
    if (length := len(", ".join([*owners, "airflow"]))) > _MAX_OWNERS:
        message = f"the owners of this Dag's tasks take {length:,} characters together"
        site = owners[max(owners, key=len)].option_sites.get("owner", plan.site)
        yield Problem(f"{message}; Airflow allows {_MAX_OWNERS:,}", site, fix="shorten each owner")
    yield from _weight_problems(plan)


def _text_problems(options: Mapping[str, Any], sites: Mapping[str, Site]) -> Iterator[Problem]:
    for name, value in options.items():
        for text in value if isinstance(value, list) else (value,):
            if not isinstance(text, str):
                continue
            if not text and name in ("pool", "queue"):
                message = f"{name} is empty, so Airflow could never run the task"
                yield Problem(message, sites.get(name), fix="name one, or leave the option out")
            if len(text) > (limit := _MAX_LENGTHS.get(name, len(text))):
                message = f"{name} is {len(text):,} characters long; Airflow allows {limit:,}"
                yield Problem(message, sites.get(name), fix="shorten it")
        yield from _unstorable(name, value, sites.get(name))


def _unstorable(what: str, value: object, site: Site | None) -> Iterator[Problem]:
    if part := unstorable_part(value):
        yield Problem(f"{what} holds {part}, which PostgreSQL cannot store", site, fix="remove it")


def _weight_problems(plan: DagPlan) -> Iterator[Problem]:
    """Report a priority that is too large once Airflow has added the weights along the graph."""
    weights = {id: task.options.get("priority_weight", 1) for id, task in plan.tasks.items()}
    if sum(map(abs, weights.values())) <= _MAX_INTEGER:
        return
    edges: dict[str, Any] = {
        "downstream": plan.downstream,
        "upstream": {id: task.upstream for id, task in plan.tasks.items()},
    }
    for id, task in plan.tasks.items():
        rule = task.options.get("weight_rule", "downstream")
        counted = [id, *(reached_from([id], edges[rule]) if rule in edges else ())]
        if abs(total := sum(map(weights.__getitem__, counted))) > _MAX_INTEGER:
            heaviest = plan.tasks[max(counted, key=lambda id: abs(weights[id]))]
            message = f"the priority_weight of {id!r} and its {rule} tasks adds up to {total:,}"
            yield Problem(
                f"{message}; Airflow allows {_MAX_INTEGER:,}",
                heaviest.option_sites.get("priority_weight", heaviest.site),
                fix='use smaller weights, or weight_rule="absolute"',
            )
            return
