"""One pass through a fused task's steps. It reuses those that ended, and skips those that wait."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._execution.attempt import Attempt
from dagwire._execution.client import Client
from dagwire._execution.failures import ERROR_KEY, Failure, StepFailure, error_text, own_log_url
from dagwire._execution.secrets import masked_value
from dagwire._execution.services import Outcome, Resume, RunInfo, Services
from dagwire._execution.signals import Defer
from dagwire._fusing.journal import Entry, InstanceKey
from dagwire._fusing.step_services import (
    SharedSecrets,
    StepLifecycle,
    StepResults,
    StepState,
    StepXComs,
)
from dagwire._fusing.waits import retry_seconds, wait_details
from dagwire._memory.results import TaskResult
from dagwire._memory.scheduler import Scheduler
from dagwire._memory.trigger_rules import WAITING
from dagwire._model.inputs import RESULT_KEY

if TYPE_CHECKING:
    from dagwire._execution.inputs import Resolver
    from dagwire._fusing.attempt import FusedAttempt
    from dagwire._model.plan import TaskPlan

_ENDED = ("success", "skipped", "failed")
_NEVER_AFTER_A_FAILURE = ("all_success", "none_failed", "none_failed_min_one_success")


class Sweep(Scheduler):
    """Schedules the steps once. An instance is taken from the journal, or run and added to it."""

    def __init__(self, task: FusedAttempt) -> None:
        super().__init__(task.fusion.dag)
        self._task, self._airflow, self._journal = task, task.services, task.journal
        self.loop_pass = task.services.run.loop_pass
        self._states.update(task.outside.states)
        self._branched_away.update((id, -1) for id in task.outside.skipped_steps)
        self.xcoms = StepResults(task.fusion.steps, task.outside, task.services.xcoms)
        self.waiting: list[Entry] = []
        self.notable: list[Entry] = []
        """The entries of steps that failed, skipped other tasks, or have more than a result."""
        self._has_failed = False
        self._after_failures: set[str] = set()
        """The steps that a failure may have let run."""
        self._secrets: SharedSecrets

    def failed_steps(self) -> list[StepFailure]:
        """Return the steps and items that have failed for good so far."""
        failed = (entry for entry in self.notable if entry.state == "failed")
        return [(entry.key[0], entry.key[1], entry.details["error"]) for entry in failed]

    def _failures(self) -> list[Failure]:
        return [Failure(*each, own_log_url(self._airflow.run)) for each in self.failed_steps()]

    def _run_task(self, task: TaskPlan) -> TaskResult:
        lenient = task.trigger_rule not in _NEVER_AFTER_A_FAILURE
        carried = task.loop is not None and task.loop.gate in self._after_failures
        if self._has_failed and (lenient or carried or self._after_failures & {*task.upstream}):
            self._after_failures.add(task.id)
        shares = bool(task.for_each or task.is_mapped)
        self._secrets = SharedSecrets(self._airflow.secrets, self._task.masked, shares=shares)
        if defaults := self._task.step_defaults:
            unset = {k: v for k, v in defaults.items() if k not in task.option_sites}
            task = replace(task, options=unset | task.options)
        return super()._run_task(task)

    def _indexes(self, task: TaskPlan) -> range:
        outside = self._task.outside
        if outside.items is None:
            indexes = super()._indexes(task)
        else:
            indexes = range(outside.first_index, outside.first_index + len(outside.items))
        self._task.log.expect(len(indexes))
        return indexes

    def _resolver(self, task: TaskPlan) -> Resolver:
        run = replace(self._airflow.run, task_id=task.id, loop_pass=self.loop_pass)
        xcoms = StepXComs(run, self.xcoms, {})
        services = replace(self._airflow, run=run, xcoms=xcoms, held=self._task.held)
        return Client(task, services)._resolver

    def _task_ended(self, task: TaskPlan, result: TaskResult) -> None:
        self._task.log.step_ended(task.id, result)
        if task.gate:
            for key, value in self.xcoms.by_step[task.id].get(-1, {}).items():
                self.xcoms.lists[task.id, key] = [value]
        elif result.instances:
            succeeded = [each.encoded for each in result.instances if each.state == "success"]
            self.xcoms.lists[task.id, RESULT_KEY] = succeeded

    def _forget_results(self, task_ids: Sequence[str]) -> None:
        for id in task_ids:
            self.xcoms.by_step[id] = {}
            self.xcoms.lists.pop((id, RESULT_KEY), None)

    def _run_instance(self, task: TaskPlan, map_index: int) -> TaskResult:
        key = (task.id, map_index, self.loop_pass)
        entry, error = self._journal.entries.get(key), None
        while self._must_run(task, entry) and self._may_start(entry):
            entry, error = self._attempt(task, key, entry)
        self._task.log.item_ended(task.id)
        if entry is None or entry.state not in _ENDED or self._must_run(task, entry):
            self.waiting += [entry] if entry else []
            return TaskResult(task, WAITING)
        self.xcoms.by_step[task.id][map_index] = entry.xcoms
        if entry.details or len(entry.xcoms) > (RESULT_KEY in entry.xcoms):
            self.notable.append(entry)
            self._has_failed |= entry.state == "failed"
            decided = Outcome(
                "success",
                skipped_for_item=entry.details.get("skips", ()),
                stops_loop=entry.details.get("stops_loop"),
            )
            self._follow(decided, map_index)
        result = TaskResult(task, entry.state)
        result.encoded, result.error = entry.xcoms.get(RESULT_KEY), error
        return result

    def _may_start(self, entry: Entry | None) -> bool:
        """Return whether a step may start now.

        None may after a cancel. After a wait that holds a secret, which the journal cannot keep,
        only a step that has got its event may.
        """
        is_resumed = entry is not None and "asked" in entry.details
        return not self._task.stop_reason and (is_resumed or not self._task.secret_waits)

    def _must_run(self, task: TaskPlan, entry: Entry | None) -> bool:
        if entry is None:
            return True
        if entry.task_try < self._airflow.run.try_number:  # After a crash or a clear.
            torn_down = task.role != "work" and entry.task_try <= self._task.last_teardown_try
            succeeded = entry.state in ("success", "skipped")
            return torn_down or not succeeded or "after_failure" in entry.details
        if entry.state in _ENDED:
            return False
        if "wake" in entry.details:
            # A Reschedule frees the worker, however short it is.
            is_new = entry.state == "up_for_reschedule" and entry.key in self._task.rescheduled
            return not is_new and entry.details["wake"] <= time.time()
        if "asked" in entry.details and self._task.resume is not None:
            return True
        return "defer" not in entry.details and "ask" not in entry.details

    def _attempt(
        self, task: TaskPlan, key: InstanceKey, last: Entry | None
    ) -> tuple[Entry, BaseException | None]:
        airflow, retries = self._airflow, last.retries if last else 0
        # A step that failed in an earlier try of the task has all its retries again.
        details = last.details if last and last.state not in _ENDED else {}
        resume: Resume | None = None
        if "asked" in details:
            resume, self._task.resume = self._task.resume, None
        run = replace(
            airflow.run,
            task_id=task.id,
            map_index=key[1],
            loop_pass=key[2],
            try_number=airflow.run.try_number + retries,
            can_retry=details.get("used", 0) < task.options.get("retries", 0),
            resume=resume,
        )
        # Airflow clears a task's XComs before each run, but not after a wait.
        xcoms = dict(last.xcoms) if last and resume else {}
        entry = Entry(key, "", airflow.run.try_number, xcoms, retries)
        record = partial(self._record_outcome, task, run, entry, details, time.time())
        attempt = Attempt(task, self._services(run, xcoms, details.get("since"), record))
        self._task.log.starting(key)
        outcome = self._task.run_step(attempt)
        record(outcome)
        if inputs := self._task.inputs:
            inputs.keep(key, attempt.resolved_arguments, has_failed=outcome.state == "failed")
        return entry, outcome.error

    def _services(
        self, run: RunInfo, xcoms: dict[str, Any], since: float | None, record: Any
    ) -> Services:
        airflow, task = self._airflow, self._task

        def abandon(outcome: Outcome) -> None:
            task.abandon_step(record(outcome))

        return replace(
            airflow,
            run=run,
            xcoms=StepXComs(run, self.xcoms, xcoms),
            secrets=self._secrets,
            state=StepState(run, airflow.state, task.record_state_use),
            lifecycle=StepLifecycle(
                airflow.lifecycle, since, task.journal.outlives_process, abandon
            ),
            display=None,
            memo=self.memo,
            held=task.held,
            failed_steps=self._failures,
        )

    def _record_outcome(
        self,
        task: TaskPlan,
        run: RunInfo,
        entry: Entry,
        earlier: dict[str, Any],
        began: float,
        outcome: Outcome,
    ) -> Entry:
        """Complete `entry` with how its attempt has ended, and add it to the journal."""
        if entry.state:  # The attempt was already recorded as abandoned, and has only ended now.
            return entry
        entry.state, details, used = outcome.state, entry.details, earlier.get("used", 0)
        entry.xcoms.pop(ERROR_KEY, None)
        if outcome.state == "success":
            if skipped := [*outcome.skipped, *outcome.skipped_for_item]:
                details["skips"] = skipped
            if outcome.stops_loop is not None:
                details["stops_loop"] = outcome.stops_loop
            if outcome.events:
                details["events"] = [event.extra for event in outcome.events]
        elif outcome.state in ("failed", "up_for_retry"):
            details["error"] = error_text(outcome.error or RuntimeError(), self._task.masked)
            self._task.log.attempted(entry.key, run.try_number, outcome, details["error"])
            if outcome.state == "up_for_retry":
                entry.retries += 1
                wake = time.time() + retry_seconds(task.options, outcome, used)
                details.update(used=used + 1, wake=wake)
        elif outcome.state != "skipped":
            details.update(wait_details(outcome), used=used, since=earlier.get("since", began))
            self._task.rescheduled.add(entry.key)
            request, kept = outcome.request, details.get("defer")
            if isinstance(request, Defer) and masked_value(kept, self._task.masked) != kept:
                del details["defer"]
                self._task.secret_waits[entry.key] = request
        if task.id in self._after_failures:
            details["after_failure"] = True
        self._journal.add(entry)
        return entry
