"""Runs the steps of a fused group, or the items of a batch, inside one Airflow task."""

from collections.abc import Mapping
from typing import Any

from dagwire._execution.attempt import Attempt
from dagwire._execution.services import Services
from dagwire._model.plan import TaskPlan


def attempt_for(
    task: TaskPlan, services: Services, step_defaults: Mapping[str, Any] = {}
) -> Attempt:
    """Return an attempt at one of Airflow's tasks. `step_defaults` are options for its steps."""
    if task.fusion is None:
        return Attempt(task, services)
    # This package and the scheduler are a tenth of a task's imports, and most tasks need neither.
    from dagwire._fusing.attempt import FusedAttempt

    return FusedAttempt(task, task.fusion, services, step_defaults)
