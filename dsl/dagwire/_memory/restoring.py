"""Gives a run the outcome of a task instance that ran earlier, or elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._execution.exact_xcoms import copy_key, store
from dagwire._execution.results import store_result
from dagwire._execution.services import Outcome
from dagwire._memory.late_decoding import as_the_task
from dagwire._memory.results import TaskResult
from dagwire._memory.services import memory_services
from dagwire._model.inputs import NEXT_PASS_KEY, RESULT_KEY

if TYPE_CHECKING:
    from dagwire._memory.run import Run
    from dagwire._model.plan import TaskPlan

RESULT_KEYS = (RESULT_KEY, NEXT_PASS_KEY, copy_key(RESULT_KEY), copy_key(NEXT_PASS_KEY))
"""The XComs that `restore` makes from the outcome's value."""


def restore(
    run: Run, task: TaskPlan, map_index: int, outcome: Outcome, xcoms: Mapping[str, Any] = {}
) -> TaskResult:
    """Store the outcome's value and the instance's other `xcoms`, and return its result."""
    info = replace(run.info, task_id=task.id, map_index=map_index, loop_pass=run.loop_pass)
    services = memory_services(run, info, timedelta(0))
    for key, stored in xcoms.items():
        services.xcoms.set(key, stored)
    if outcome.stops_loop is False:
        store(services.xcoms, NEXT_PASS_KEY, outcome.value)
    elif outcome.state == "success" and RESULT_KEY not in xcoms:
        store_result(task, services, outcome.value)
    result = TaskResult(task, outcome.state)
    result.keep(outcome.value, partial(as_the_task, run, task, info))
    result.reused = True
    return result
