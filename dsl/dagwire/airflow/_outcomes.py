"""Converts between the executor's outcomes and the exceptions that mean the same to Airflow."""

from __future__ import annotations

import os
import sys
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, NoReturn

from airflow import sdk
from airflow.sdk.api.datamodels import _generated as datamodels
from airflow.sdk.execution_time import comms, task_runner
from airflow.sdk.execution_time.hitl import upsert_hitl_detail

from dagwire._execution.after_wait import AFTER_ANSWER, AFTER_EVENT, SHORTEST_RESCHEDULE
from dagwire._execution.services import SKIPPED_KEY, Outcome
from dagwire._execution.signals import Ask, Defer, Fail, Reschedule, Signal, Skip
from dagwire._execution.tracebacks import user_traceback
from dagwire.airflow import _xcoms
from dagwire.airflow._comms import send
from dagwire.airflow._schedule import airflow_asset
from dagwire.airflow._versions import AWAITING_INPUT, RETRY_DELAY, exceptions


def signal_for(error: BaseException) -> BaseException:
    """Return the signal that one of Airflow's exceptions stands for, or else the error itself.

    Hooks, and code that was moved from a stock Dag, raise those exceptions.
    """
    final = (
        exceptions.AirflowFailException,
        exceptions.AirflowSensorTimeout,
        exceptions.AirflowTaskTerminated,
    )
    signal: Signal
    if isinstance(error, exceptions.AirflowSkipException):
        signal = Skip(str(error))
    elif isinstance(error, final):
        signal = Fail(str(error))
    elif isinstance(error, exceptions.AirflowRescheduleException):
        signal = Reschedule(max(error.reschedule_date - datetime.now(UTC), timedelta(0)))
    else:
        return error
    return signal.with_traceback(error.__traceback__)


def tell_airflow(outcome: Outcome, context: Any) -> None:
    """Tell Airflow how the task ended: return for a plain success, and otherwise raise."""
    if outcome.state == "success":
        for event in outcome.events:
            context["outlet_events"][airflow_asset(event.asset)].extra.update(event.extra)
        if outcome.stops_loop is not None:
            context["ti"]._loop_decision = datamodels.LoopDecisionPayload(stop=outcome.stops_loop)
        _skip(outcome, context)
    elif outcome.state == "skipped":
        raise exceptions.AirflowSkipException(str(outcome.error or ""))
    elif outcome.state == "up_for_reschedule":
        delay = max(outcome.delay or timedelta(0), SHORTEST_RESCHEDULE)
        raise exceptions.AirflowRescheduleException(datetime.now(UTC) + delay)  # type: ignore[no-untyped-call]
    elif isinstance(outcome.request, Defer):
        trigger = _Trigger(outcome.request.trigger_classpath, outcome.request.kwargs)
        raise exceptions.TaskDeferred(
            trigger=trigger, method_name=AFTER_EVENT, timeout=outcome.request.timeout
        )
    elif isinstance(outcome.request, Ask):
        _ask(outcome.request, context["ti"])
    else:
        _fail(outcome, context["ti"])


def _skip(outcome: Outcome, context: Any) -> None:
    if task_ids := [*outcome.skipped, *outcome.skipped_for_item]:
        # The scheduler reads it from the database, whatever the XCom backend.
        _xcoms.push_to_database(context["ti"], SKIPPED_KEY, {"skipped": task_ids})
    if outcome.skipped:
        raise exceptions.DownstreamTasksSkipped(tasks=list(outcome.skipped))  # type: ignore[no-untyped-call]


class _Trigger(NamedTuple):
    """All that the task runner asks of a trigger."""

    classpath: str
    kwargs: dict[str, object]

    @property
    def trigger_queue_inherited_from_task(self) -> bool:
        return True

    def serialize(self) -> tuple[str, dict[str, object]]:
        return self.classpath, self.kwargs


def _ask(request: Ask, ti: Any) -> NoReturn:
    upsert_hitl_detail(ti.id, request.options, request.subject, request.body, params={})
    resume: dict[str, Any] = {"method_name": AFTER_ANSWER, "kwargs": {"options": request.options}}
    if AWAITING_INPUT.available:
        raise exceptions.TaskAwaitingInput(**resume, timeout=request.timeout)

    # Only an older Airflow needs the standard provider, which a worker may not have.
    from airflow.providers.standard.triggers.hitl import HITLTrigger

    deadline = None if request.timeout is None else datetime.now(UTC) + request.timeout
    trigger = HITLTrigger(
        ti_id=ti.id, options=request.options, params={}, timeout_datetime=deadline
    )
    raise exceptions.TaskDeferred(trigger=trigger, **resume)


def _fail(outcome: Outcome, ti: Any) -> NoReturn:
    assert outcome.error is not None
    error = outcome.error.with_traceback(user_traceback(outcome.error))
    final = outcome.state == "failed" and ti._ti_context_from_server.should_retry
    if final or isinstance(error, Fail):
        raise exceptions.AirflowFailException(str(error)) from error
    if outcome.state == "up_for_retry" and outcome.delay is not None:
        if not RETRY_DELAY.available:
            raise exceptions.AirflowFailException(RETRY_DELAY.absence) from error
        ti.task.retry_policy = _retry_after(outcome.delay)
    if not isinstance(error, Exception):  # Listeners and notifiers expect an Exception.
        raise exceptions.AirflowException(f"{type(error).__name__}: {error}") from error
    raise error


def _retry_after(delay: timedelta) -> sdk.RetryPolicy:
    """Return a retry policy with this delay. Airflow takes a retry's delay only from a policy."""

    class After(sdk.RetryPolicy):
        def evaluate(self, *_: Any, **__: Any) -> sdk.RetryDecision:
            return sdk.RetryDecision.retry(delay)

    return After()


def abandon(outcome: Outcome, context: Any) -> None:
    """Report the outcome and end the process, because the body does not return to the runner."""
    if not isinstance(getattr(task_runner, "SUPERVISOR_COMMS", None), comms.CommsDecoder):
        return  # `airflow dags test` runs every task in its own process.
    ti = context["ti"]
    try:
        ti.task.log.error("The task did not stop when told to (%s); ending it.", outcome.error)
        ti.end_date = datetime.now(UTC)
        if outcome.state == "up_for_retry":
            ti.state = sdk.TaskInstanceState.UP_FOR_RETRY
            send(comms.RetryTask(end_date=ti.end_date))
        else:
            ti.state = sdk.TaskInstanceState.FAILED
            send(comms.TaskState(state=sdk.TaskInstanceState.FAILED, end_date=ti.end_date))
        context["exception"] = outcome.error
        task_runner.finalize(ti, ti.state, context, ti.task.log, outcome.error)
        sys.stdout.flush()
    finally:
        os._exit(0)
