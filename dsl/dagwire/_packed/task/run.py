"""One task run, from the supervisor's first message to the one that reports its state."""

from __future__ import annotations

import os
import signal
from _thread import allocate_lock
from copy import copy
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import msgspec

from dagwire._execution.after_wait import SHORTEST_RESCHEDULE
from dagwire._execution.airflow_config import airflow_setting
from dagwire._execution.attempt import Attempt, failed_or_retried
from dagwire._execution.errors import TaskCancelledError, TaskTimeoutError
from dagwire._execution.failures import error_text
from dagwire._execution.services import SKIPPED_KEY, Outcome, Services
from dagwire._execution.signals import Ask, Defer
from dagwire._fusing import attempt_for
from dagwire._model.assets import AssetEvent
from dagwire._packed import process
from dagwire._packed.protocol.channel import Channel
from dagwire._packed.protocol.frames import ProtocolError
from dagwire._packed.protocol.logs import ERROR, INFO, WARNING, describe
from dagwire._packed.protocol.task_defaults import DURATIONS, cluster_defaults
from dagwire._packed.task import stopping, waiting
from dagwire._packed.task.cluster import refuse_other_user, unused_listeners, unused_services
from dagwire._packed.task.secrets import SupervisorSecrets
from dagwire._packed.task.services import (
    SupervisorDisplay,
    SupervisorLifecycle,
    SupervisorRuns,
    SupervisorState,
    SupervisorXComs,
)
from dagwire_generated import messages

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from dagwire._model.plan import TaskPlan
    from dagwire._packed.catalogue import Catalogue
    from dagwire._packed.protocol.logs import TaskLog
    from dagwire._packed.protocol.startup import StartupDetails
    from dagwire._packed.protocol.wire import Wire


class _CannotStartError(RuntimeError):
    plain = True


class TaskRun:
    """Runs the task that the supervisor asked for, and reports how it ended."""

    def __init__(self, wire: Wire, log: TaskLog, details: StartupDetails) -> None:
        self._log = log
        self._details = details
        self._channel = Channel(wire)
        self._xcoms = SupervisorXComs(self._channel, details)
        self._display = SupervisorDisplay(self._channel)
        self._services = Services(
            run=self._xcoms.run,
            xcoms=self._xcoms,
            secrets=SupervisorSecrets(self._channel, details),
            state=SupervisorState(self._channel, details),
            other_runs=SupervisorRuns(self._channel),
            lifecycle=SupervisorLifecycle(details, self._abandon),
            display=self._display,
        )
        self._reporting = allocate_lock()
        self._known_secrets: Collection[str] = ()

    def run(self, catalogue: Catalogue) -> None:
        """Load the task from the catalogue, run it once, and report its state."""
        key = self._services.run.dag_id, self._services.run.task_id
        attempt = None
        try:
            refuse_other_user()
            for warning in unused_services():
                self._log.write(WARNING, warning)
            self._xcoms.fetch_ahead(catalogue.first_inputs(*key))
            plan = catalogue.task(*key)
            if plan is None:
                outcome = self._outcome_if_missing()
            else:
                packed, defaults = plan, _default_options()
                plan = _with_default_timeout(packed, defaults.get("execution_timeout"))
                attempt = attempt_for(plan, self._services, defaults)
                self._known_secrets = attempt.client._masker.known
                catalogue.check_unchanged(packed)
                self._prepare(plan, attempt)
                self._log.write(
                    INFO, f"Running {plan.body.name}(), try {self._services.run.try_number}"
                )
                outcome = attempt.run()
        except BaseException as error:
            outcome = failed_or_retried(self._services, error)
            if attempt:
                attempt.record_failure(outcome)
                attempt.call_back(outcome)
        self._report(outcome)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # An exit hook may hang.
        for warning in unused_listeners():
            self._log.write(WARNING, warning)

    def fail(self, error: Exception) -> None:
        """Report a task that cannot even be loaded."""
        self._report(failed_or_retried(self._services, error))

    def _outcome_if_missing(self) -> Outcome:
        """Wait for a deploy that has not reached this worker yet, as Airflow does, and then fail.

        The task is never marked as removed, because Airflow would carry on as if it had passed.
        """
        task = f"task {self._services.run.task_id!r} of Dag {self._services.run.dag_id!r}"
        if self._details.is_stub:
            raise _CannotStartError(
                f"this bundle has no handler for {task}. Add a @Builder.Task method or a "
                "TaskHandler with that id, and pack the bundle again."
            )
        missing = f"this worker's copy of the bundle has no {task}"
        retries = int(airflow_setting("workers", "missing_dag_retries", "3"))
        if self._details.ti_context.task_reschedule_count >= retries:
            raise _CannotStartError(f"{missing}: deploy the same bundle to every machine")
        self._log.write(ERROR, f"Cannot start yet: {missing}")
        seconds = int(airflow_setting("workers", "missing_dag_retry_delay", "60"))
        return Outcome("up_for_reschedule", delay=timedelta(seconds=seconds))

    def _prepare(self, plan: TaskPlan, attempt: Attempt) -> None:
        if plan.options.get("inlets") or plan.options.get("outlets"):
            self._check_assets()
        if plan.timeout is not None:
            seconds = plan.timeout.total_seconds()
            self._channel.send(messages.SetExecutionTimeout(timeout_seconds=seconds))
            stopping.die_if_stuck_after(seconds)
        signal.signal(
            signal.SIGTERM, lambda *_: attempt.cancel(TaskCancelledError("the task got SIGTERM"))
        )
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))

    def _with_uri(self, event: AssetEvent) -> AssetEvent:
        """Look up the URI of an `Asset.ref`, which Airflow needs to attach an event's extra."""
        if not event.asset.is_ref:
            return event
        request = messages.GetAssetByName(name=event.asset.name)
        asset = copy(event.asset)
        asset.uri = self._channel.ask(request, messages.AssetResult).uri
        return AssetEvent(asset, event.extra)

    def _check_assets(self) -> None:
        """Refuse to run with an inactive asset, whose events Airflow would silently drop."""
        request = messages.ValidateInletsAndOutlets(ti_id=self._details.ti.id)
        if inactive := self._channel.ask(request, messages.InactiveAssetsResult).inactive_assets:
            names = ", ".join(f"Asset({asset.name!r}, uri={asset.uri!r})" for asset in inactive)
            raise _CannotStartError(
                f"Airflow holds {names} as inactive: another asset has the same name or URI"
            )

    def _abandon(self, outcome: Outcome) -> None:
        try:
            self._log.write(ERROR, "The task did not stop when told to; ending its process.")
            self._report(outcome)
        finally:
            process.leave(1, clean_up=False)

    def _report(self, outcome: Outcome) -> None:
        self._reporting.acquire()  # Never released: the thread that reports also ends the process.
        try:
            self._send(outcome)
        except ProtocolError:
            raise
        except Exception as error:
            if outcome.state in ("failed", "up_for_retry"):
                raise
            self._send(failed_or_retried(self._services, error))
        if isinstance(outcome.error, TaskTimeoutError | TaskCancelledError):
            stopping.terminate_children()

    def _send(self, outcome: Outcome) -> None:
        now = datetime.now(UTC)
        message: msgspec.Struct
        if outcome.state == "success":
            self._skip(outcome)
            self._log.write(INFO, "Succeeded")
            message = _success([self._with_uri(event) for event in outcome.events], now)
            if outcome.stops_loop is not None:
                message.loop_decision = messages.LoopDecisionPayload(stop=outcome.stops_loop)
        elif outcome.state == "skipped":
            self._log.write(INFO, f"Skipped: {str(outcome.error or '') or 'no reason given'}")
            message = messages.TaskState(state="skipped", end_date=now)
        elif outcome.state == "up_for_reschedule":
            date = now + max(outcome.delay or timedelta(0), SHORTEST_RESCHEDULE)
            self._log.write(INFO, f"Rescheduled for {date.isoformat(timespec='seconds')}")
            message = messages.RescheduleTask(reschedule_date=date, end_date=now)
        elif outcome.request is not None:
            message = self._wait_for(outcome.request)
        else:
            message = self._failed(outcome, now)
        if self._display.label and hasattr(message, "rendered_map_index"):
            message.rendered_map_index = self._display.label
        self._channel.send(message)

    def _skip(self, outcome: Outcome) -> None:
        if task_ids := [*outcome.skipped, *outcome.skipped_for_item]:
            self._log.write(INFO, f"Skipping {', '.join(task_ids)}")
            self._services.xcoms.set(SKIPPED_KEY, {"skipped": task_ids})
        if outcome.skipped:
            self._channel.send(messages.SkipDownstreamTasks(tasks=list(outcome.skipped)))

    def _wait_for(self, request: Defer | Ask) -> msgspec.Struct:
        if isinstance(request, Defer):
            self._log.write(INFO, f"Deferring to {request.trigger_classpath}")
            return waiting.deferral(request, self._details.ti)
        self._log.write(INFO, f"Waiting for an answer to: {request.subject}")
        self._channel.send(waiting.question(request, self._details.ti))
        return waiting.awaiting(request)

    def _failed(self, outcome: Outcome, now: datetime) -> msgspec.Struct:
        error = outcome.error or RuntimeError("the task failed")
        self._log.write(ERROR, f"Task failed: {describe(error)}")
        reason = self._reason(error)
        if outcome.state == "failed":
            return messages.TaskState(state="failed", end_date=now, retry_reason=reason)
        delay = None if outcome.delay is None else outcome.delay.total_seconds()
        return messages.RetryTask(end_date=now, retry_delay_seconds=delay, retry_reason=reason)

    def _reason(self, error: BaseException) -> str:
        """Return the error as one line for Airflow's UI, masked here because it is not logged."""
        text = error_text(error, self._known_secrets)
        if getattr(error, "plain", False):
            text = text.partition(": ")[2]
        return text.partition("\n")[0][:500]


def _default_options() -> dict[str, object]:
    """Return the cluster's defaults that a task or a fused step acts on, as a plan holds them."""
    return {
        name: timedelta(seconds=int(value)) if name in DURATIONS else value
        for name, value in cluster_defaults().items()
        if name in ("retries", *DURATIONS)
    }


def _with_default_timeout(task: TaskPlan, timeout: object) -> TaskPlan:
    """Give the task this timeout unless it states its own. A fused task's steps each get it."""
    if not timeout or task.fusion or "execution_timeout" in task.option_sites:
        return task
    return msgspec.structs.replace(task, options={"execution_timeout": timeout} | task.options)


def _success(events: Sequence[AssetEvent], now: datetime) -> messages.SucceedTask:
    assets = dict.fromkeys(event.asset for event in events)
    return messages.SucceedTask(
        end_date=now,
        task_outlets=[messages.AssetProfile(type="Asset", name=a.name, uri=a.uri) for a in assets],
        outlet_events=[
            {"dest_asset_key": {"name": e.asset.name, "uri": e.asset.uri}, "extra": e.extra}
            for e in events
        ],
    )
