"""Finds the parts of a plan that only Airflow's own code can run or serialize."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from dagwire._model.default_args import only_for_airflow
from dagwire._model.operator import OperatorBody

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan
    from dagwire._sites import Site


class Need(NamedTuple):
    """One part of a Dag that needs Airflow's own code."""

    action: str
    """Completes the sentence "only Airflow can ..."."""
    site: Site | None


def airflow_needs(plan: DagPlan) -> Iterator[Need]:
    """Yield each operator, and each option whose value is one of Airflow's own things."""
    for name, value in only_for_airflow(plan.options.get("default_args", {})).items():
        if value not in (None, [], ()):
            yield Need(f"honour {name} in default_args", plan.option_sites["default_args"])
    if plan.options.get("deadline"):
        yield Need("store a deadline", plan.option_sites["deadline"])
    yield from _airflows_arguments(plan)
    for task in plan.tasks.values():
        if isinstance(task.body, OperatorBody):
            yield Need(f"run the operator {task.id!r}", task.site)
        yield from _airflows_arguments(task)
        if not _is_json(task.options.get("executor_config")):
            action = "store an executor_config that is not plain JSON"
            yield Need(action, task.option_sites["executor_config"])


def _airflows_arguments(plan: DagPlan | TaskPlan) -> Iterator[Need]:
    for name, value in plan.options.get("airflow", {}).items():
        if value is not None:
            yield Need(f"honour {name} in airflow=", plan.option_sites["airflow"])


def _is_json(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_json(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(_is_json, value))
    return isinstance(value, str | int | float | None)
