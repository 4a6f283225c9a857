"""One task instance in memory, through its retries, reschedules and waits."""

from __future__ import annotations

import time
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dagwire._execution.attempt import Attempt
from dagwire._execution.errors import TaskTimeoutError
from dagwire._execution.services import Outcome, Resume, RunInfo
from dagwire._execution.signals import Ask, Defer
from dagwire._memory.late_decoding import as_the_task
from dagwire._memory.results import TaskResult
from dagwire._memory.services import memory_services
from dagwire._memory.stopping import Stoppable, run_unless_stopped
from dagwire._values.codec import ValueMismatchError, to_json

if TYPE_CHECKING:
    from dagwire._memory.run import Run
    from dagwire._model.plan import TaskPlan

MAX_WAITS = 1000
"""A test does not sleep, so a task that never becomes ready would spin for ever."""
_SHORTEST_WAIT = timedelta(milliseconds=100)


def run_instance(run: Run, task: TaskPlan, map_index: int) -> tuple[TaskResult, Outcome]:
    """Run one instance to its final state. Return its result and its last attempt's outcome."""
    operator = run.operators.instance(task) if run.operators else None
    retries = operator.retries if operator else task.options.get("retries", 0)
    # What a real operator waits for takes real time, as it does when a sensor pokes.
    real_time = run.request.real_time or operator is not None
    result = TaskResult(task, "running")
    result.tries = 1
    began, waited, waits = time.perf_counter(), timedelta(0), 0
    resume: Resume | None = None
    while result.state == "running":
        info = replace(
            run.info,
            task_id=task.id,
            map_index=map_index,
            loop_pass=run.loop_pass,
            try_number=result.tries,
            can_retry=result.tries <= retries,
            resume=resume,
        )
        attempt = (
            operator.attempt(info)
            if operator
            else Attempt(task, memory_services(run, info, waited))
        )
        outcome = _observed(run, task, info, attempt)
        resume, others_ran = None, run.start_triggered_runs()
        if outcome.state == "up_for_retry":
            result.tries += 1
            waited = timedelta(0)  # Airflow keeps the reschedules of each try apart.
        elif outcome.state in ("success", "failed", "skipped"):
            result.state, result.error = outcome.state, outcome.error
        elif operator and outcome.state == "deferred" and task.id not in run.request.events:
            resume = Resume()  # The operator's next attempt runs the trigger.
        elif outcome.request:
            waits += 1
            resume = _resume(run, task, outcome.request)
        else:
            waits += not real_time
            delay = max(outcome.delay or _SHORTEST_WAIT, _SHORTEST_WAIT)
            waited += delay
            if real_time and not others_ran:
                time.sleep(delay.total_seconds())
        if waits > MAX_WAITS:
            message = f"the task waited {MAX_WAITS} times and is still not ready"
            resume = Resume(error=TaskTimeoutError(message))
    result.keep(outcome.value, partial(as_the_task, run, task, info))
    result.seconds = time.perf_counter() - began
    return result, outcome


def _observed(run: Run, task: TaskPlan, info: RunInfo, attempt: Stoppable) -> Outcome:
    with run.observing:
        run.observer.started(task, info.map_index, info.try_number)
    outcome = run_unless_stopped(attempt)
    with run.observing:
        run.observer.attempted(task, info.map_index, outcome)
    return outcome


def _resume(run: Run, task: TaskPlan, request: Defer | Ask) -> Resume:
    if isinstance(request, Defer):
        if task.id not in run.request.events:
            how = f"events={{{task.id!r}: ...}}, or --event {task.id}=JSON"
            return _unanswered(
                f"deferred to {request.trigger_classpath}", "triggerer", how, request
            )
        try:
            return Resume(event=to_json(run.request.events[task.id]))
        except ValueMismatchError as error:
            return Resume(error=error.about("the supplied event"))
    with run.observing:
        answer = run.request.answers.get(task.id) or run.observer.answer(task, request)
    if answer is None:
        how = f"answers={{{task.id!r}: ...}}, or --answer {task.id}=OPTION"
        return _unanswered(f"asked {request.subject!r}", "terminal", how, request)
    if answer not in request.options:
        return Resume(error=ValueError(f"the answer {answer!r} is not one of {request.options}"))
    return Resume(answer=answer)


def _unanswered(did: str, lacking: str, how: str, request: Defer | Ask) -> Resume:
    message = f"the task {did}, and this run has no {lacking}; supply it with {how}"
    if request.timeout is None:
        return Resume(error=RuntimeError(message))
    return Resume(error=TaskTimeoutError(f"timed out after {request.timeout}: {message}"))
