"""Warns of a template that is wired to a task as a literal, which dagwire never renders."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dagwire._model.inputs import Constant, origins
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan
from dagwire._problems import Problem

# Only Airflow's names: a task may well take a template that it renders itself.
_TEMPLATE = re.compile(
    r"\{\{-?\s*(ds|ds_nodash|ts|ts_nodash\w*|logical_date|execution_date|data_interval_\w+|run_id"
    r"|dag_run|dag|task|ti|task_instance|params|var|conn|macros|prev_\w+_success)\b[^{}]*\}\}"
)


def unrendered_templates(plan: DagPlan) -> Iterator[Problem]:
    """Yield a warning for each argument that holds such a literal."""
    for task in plan.tasks.values():
        for name, source in () if task.added else task.inputs.items():
            values = [leaf.value for leaf in origins(source) if isinstance(leaf, Constant)]
            if found := next(filter(None, map(_TEMPLATE.search, _texts(values))), None):
                message = (
                    f"{name!r} gets the text {found[0]!r} as it is: an input is never rendered"
                )
                fix = "read it from a Context parameter, or wire f.params or variable(...)"
                if isinstance(task.body, OperatorBody):
                    fix = "write the template inside the factory"
                site = task.input_sites.get(name, task.site)
                yield Problem(message, site, fix=fix, is_warning=True)


def _texts(values: list[object]) -> Iterator[str]:
    while values:
        value = values.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
