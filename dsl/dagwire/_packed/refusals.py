"""Finds what the light runtime cannot do, because it needs Airflow's runner or serializer."""

from __future__ import annotations

from collections.abc import Iterator

from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._planner.needs_airflow import airflow_needs
from dagwire._problems import Problem

_OPTIONS = {
    "email_on_failure": "send email",
    "email_on_retry": "send email",
    "map_index_template": "render templates",
    "render_template_as_native_obj": "render templates",
}
ADD_AIRFLOW = "add apache-airflow to the project's dependencies, so that the bundle carries it"
_FIX = f"{ADD_AIRFLOW}, or deploy this Dag with dagwire.airflow.to_dag"


def refusals(plan: DagPlan) -> list[Problem]:
    """Return a problem for each thing in the plan that needs Airflow in the bundle."""
    problems = list(_refused_options(plan))
    for task in plan.tasks.values():
        problems += _refused_options(task)
    for need in airflow_needs(plan):
        message = f"this bundle has no Airflow in it, so it cannot {need.action}"
        problems.append(Problem(message, need.site, fix=_FIX))
    return problems


def _refused_options(plan: DagPlan | TaskPlan) -> Iterator[Problem]:
    for name in _OPTIONS:
        if plan.options.get(name):
            yield Problem(
                f"without Airflow, a bundle cannot {_OPTIONS[name]}, so it cannot honour {name}",
                plan.option_sites.get(name, plan.site),
                fix=_FIX,
            )
