"""Makes a failed operator store its error where an alert's `ctx.failures` finds it."""

from __future__ import annotations

import re
from traceback import format_exception_only
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.sdk._shared.secrets_masker import _secrets_masker

from dagwire._execution.failures import ERROR_KEY, error_text, leave_for_alerts
from dagwire._execution.secrets import fragments_in, spellings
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
        leave_for_alerts(
            airflow_services(context), ERROR_KEY, error_text(error, _secrets_near(error))
        )


def _secrets_near(error: BaseException) -> set[str]:
    """Return the secrets that Airflow knows, in each form that the error may hold them."""
    # It keeps each one as an escaped regular expression.
    known = (re.sub(r"\\(.)", r"\1", p, flags=re.DOTALL) for p in _secrets_masker().patterns)
    forms = {form for secret in known for form in spellings(secret)}
    return {*forms, *fragments_in("".join(format_exception_only(error)), forms)}
