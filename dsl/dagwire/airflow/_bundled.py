"""The Dag that `to_dag` gives, as a bundle that carries Airflow stores it and runs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow import sdk

from dagwire._sites import CallSite
from dagwire.airflow._dag import _converted
from dagwire.airflow._settings import OPERATOR_DEFAULTS

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan


def bundled_dag(plan: DagPlan, queue: str | None) -> sdk.DAG:
    """Return the plan's Dag, with `queue` on each task that names none. Raises DagError."""
    assert isinstance(plan.site, CallSite)
    dag = _converted(plan, {}, plan.site)
    if queue is not None:
        tasks = plan.on_airflow.tasks
        for task in dag.tasks:
            if task.queue == OPERATOR_DEFAULTS["queue"]:
                if not tasks[task.task_id].options.get("queue"):
                    task.queue = queue
        dag.resolve_template_files()  # type: ignore[no-untyped-call]
    return dag
