"""Runs the checks of operators, and imports Airflow only for a Dag that has operators."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from dagwire._model.operator import OperatorBody

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan
    from dagwire._problems import Problem


def has_operators(plan: DagPlan) -> bool:
    """Return whether any of the Dag's tasks is one of Airflow's operators."""
    return any(isinstance(task.body, OperatorBody) for task in plan.tasks.values())


def operator_problems(plan: DagPlan, *, is_final: bool) -> list[Problem]:
    """Return the errors and warnings about the templates and inputs of a Dag's operators.

    Args:
        is_final: No call of `to_dag` will add macros, filters, params or a search path.
    """
    if not has_operators(plan):
        return []
    problems: list[Problem] = import_module("dagwire.airflow._dag").plan_problems(plan, is_final)
    return problems


def operator_errors(plan: DagPlan, *, is_final: bool = False) -> list[Problem]:
    """Return the errors among `operator_problems`, without the warnings."""
    return [each for each in operator_problems(plan, is_final=is_final) if not each.is_warning]
