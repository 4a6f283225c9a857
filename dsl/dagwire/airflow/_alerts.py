"""Makes a failed operator store its error where an alert's `ctx.failures` finds it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._execution.failures import ERROR_KEY, error_text, leave_for_alerts
from dagwire._execution.masker import Masker
from dagwire._model.operator import OperatorBody
from dagwire._model.option_values import as_list
from dagwire.airflow._services import airflow_services
from dagwire.airflow._settings import apply_settings, setting_of

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan


def leave_errors_for_alerts(dag: sdk.DAG, plan: DagPlan) -> None:
    """Give each operator a first failure callback, which stores the error."""
    for task in plan.tasks.values():
        if isinstance(task.body, OperatorBody) and not task.body.does_nothing:
            operator = dag.task_dict[task.id]
            own = as_list(setting_of(operator, "on_failure_callback", None))
            apply_settings(operator, {"on_failure_callback": [_leave_error, *own]})


def _leave_error(context: Any) -> None:
    # Airflow records the failure only when the task's process ends, so no alert has started yet.
    error = context.get("exception")
    if isinstance(error, BaseException):  # There is no exception if the task's process was killed.
        services = airflow_services(context)
        masker = Masker(services.secrets)
        masker.add_quoted_by(error)
        leave_for_alerts(services, ERROR_KEY, error_text(error, masker.known))
