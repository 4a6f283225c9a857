"""One attempt at a fused or batched Airflow task: runs its steps, and reports them as one task."""

from __future__ import annotations

import time
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NoReturn

from msgspec.structs import replace

from dagwire._execution.after_wait import SHORTEST_RESCHEDULE
from dagwire._execution.attempt import Attempt
from dagwire._execution.failures import FAILED_STEPS_KEY, leave_for_alerts
from dagwire._execution.services import Outcome, Services
from dagwire._execution.signals import Defer, Fail, Reschedule, Signal, Skip
from dagwire._execution.tables.held import Held
from dagwire._fusing.handover import Handover
from dagwire._fusing.journal import Entry, InstanceKey, Journal
from dagwire._fusing.outputs import failure_message, store_outputs, success
from dagwire._fusing.outside import Outside
from dagwire._fusing.step_inputs import StepInputs
from dagwire._fusing.step_log import StepLog, instance_name, log
from dagwire._fusing.sweep import Sweep
from dagwire._fusing.waits import request_in
from dagwire._memory.fused_states import breakage

if TYPE_CHECKING:
    from dagwire._model.fusion import Fusion
    from dagwire._model.plan import TaskPlan

_SECONDS_BETWEEN_LOOKS = 0.05


class FusedAttempt(Attempt):
    """Sweeps through the steps until they have all ended, or until the rest must wait long."""

    outside: Outside
    journal: Journal

    def __init__(
        self, task: TaskPlan, fusion: Fusion, services: Services, step_defaults: Mapping[str, Any]
    ) -> None:
        super().__init__(task, services)
        self.fusion, self.services, self.step_defaults = fusion, services, step_defaults
        self.masked = self._masker.known
        self.held = Held()
        self.log = StepLog()
        self.inputs: StepInputs | None = None
        self.resume = services.run.resume
        """What the step that was waiting comes back with, until it has been given it."""
        self.rescheduled: set[InstanceKey] = set()
        """The steps that have asked this process for a later one."""
        self.secret_waits: dict[InstanceKey, Defer] = {}
        """The requests that hold a secret. Airflow encrypts them, and the journal does not."""
        self.last_teardown_try = 0
        self.stop_reason: Exception | None = None
        self._running: set[Attempt] = set()
        self._steps_have_state = False
        self._handover, self._was_handed_over = Handover(services, fusion.keeper), False

    def run(self) -> Outcome:
        """Run the steps that are left, and return how the Airflow task ends."""
        try:
            self.check_may_start()
            self.outside = Outside(self._task, self.fusion, self.client)
            if self.services.display:
                self.inputs = StepInputs(
                    self.services.display, self.masked, self._task, self.outside
                )
                self._view = self.inputs
            self._show_inputs()  # A process that is killed cannot name its instance later.
            self._load_journal()
            with self.journal.saving_by_time():
                sweep = self._sweep_to_the_end()
            self._show_inputs()
            return self._outcome_of_steps(sweep)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return self._ended_by(self._after_saving(error))
        finally:
            self.held.clear()
            self.client._store.scratch.remove()

    def cancel(self, reason: Exception) -> None:
        """Stop the running steps, and start no more. Safe from a signal handler."""
        self.stop_reason = reason
        for attempt in list(self._running):
            attempt.cancel(reason)

    def run_step(self, attempt: Attempt) -> Outcome:
        """Run one step's attempt, which is cancelled if this one is."""
        self._running.add(attempt)
        try:
            if self.stop_reason:
                attempt.cancel(self.stop_reason)
            return attempt.run()
        finally:
            self._running.discard(attempt)

    def abandon_step(self, entry: Entry) -> None:
        """End the process, since a step will not stop. A retry of the task takes up the rest."""
        message = f"{instance_name(entry.key)} did not stop: {entry.details.get('error')}"
        error = RuntimeError(message) if entry.state == "up_for_retry" else Fail(message)
        self.services.lifecycle.abandon(self._ended_by(self._after_saving(error)))

    def record_state_use(self) -> None:
        """Record that a step uses the task's state store, which then must not be cleared whole."""
        self._steps_have_state = True

    def _load_journal(self) -> None:
        store = self.client.task_state if self.services.state.is_available() else None
        self.journal = Journal(store, self.outside, self.services.run.try_number, self.held)
        handed_over = self._handover.read()
        self._was_handed_over = handed_over is not None
        if not self.journal.load(handed_over):
            log.info("An input, an upstream or the code has changed, so every step runs again.")
        entries, steps = self.journal.entries.values(), self.fusion.dag.tasks
        if finished := sum(entry.state in ("success", "skipped") for entry in entries):
            # The journal does not say whether those steps stored state, so assume that they did.
            self._steps_have_state = True
            log.info("Resuming: %s results are remembered.", f"{finished:,}")
        earlier = [entry for entry in entries if entry.task_try < self.services.run.try_number]
        tries = (entry.task_try for entry in earlier if steps[entry.key[0]].is_teardown)
        self.last_teardown_try = max(tries, default=0)

    def _sweep_to_the_end(self) -> Sweep:
        """Sweep until every step has ended. For a long wait, raise the signal for Airflow."""
        while True:
            sweep = Sweep(self)
            sweep.run_tasks(self.fusion.steps, inside=self._task.group)
            if self.stop_reason:
                failed = any(entry.state == "failed" for entry in sweep.notable)
                raise Fail(failure_message(self.fusion, sweep)) if failed else self.stop_reason
            for key, request in self.secret_waits.items():
                self._hand_to_airflow(self.journal.entries[key], request)
            if not sweep.waiting:
                return sweep
            self._wait(sweep.waiting)

    def _wait(self, waiting: list[Entry]) -> None:
        """Sleep until the next retry if that is near. Otherwise give the worker back."""
        timed = [entry for entry in waiting if "wake" in entry.details]
        soon = time.time() + SHORTEST_RESCHEDULE.total_seconds()
        near = [
            entry.details["wake"]
            for entry in timed
            if not self.journal.outlives_process
            or (entry.state == "up_for_retry" and entry.details["wake"] <= soon)
        ]
        if near:
            while time.time() < min(near) and not self.stop_reason:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            if not self.journal.outlives_process:
                self.rescheduled.clear()
            return
        if asking := next((entry for entry in waiting if "wake" not in entry.details), None):
            self._hand_to_airflow(asking, request_in(asking.details))
        first = min(timed, key=lambda entry: entry.details["wake"])
        log.info("Freeing the worker until the %s is due.", instance_name(first.key))
        raise Reschedule(timedelta(seconds=max(first.details["wake"] - time.time(), 0)))

    def _hand_to_airflow(self, entry: Entry, request: Signal) -> NoReturn:
        """Ask Airflow to wait for this step. It waits for one at a time, so others stay queued."""
        log.info("Waiting for the %s.", instance_name(entry.key))
        self.journal.add(replace(entry, details=entry.details | {"asked": True}))
        raise request

    def _outcome_of_steps(self, sweep: Sweep) -> Outcome:
        fusion = self.fusion
        store_outputs(self._task, fusion, self.services, sweep, self.held)
        if breakage(sweep.results, fusion.steps, fusion.last):
            leave_for_alerts(self.services, FAILED_STEPS_KEY, [*map(list, sweep.failed_steps())])
            raise Fail(failure_message(fusion, sweep))
        # The work is stored, so a clear from here on must run all of it again.
        if self._was_handed_over:
            self._handover.remove()
        self.journal.erase(whole_store=not self._steps_have_state)
        if all(sweep.results[id].state != "success" for id in fusion.exits or fusion.steps):
            raise Skip(f"{' and '.join(map(repr, fusion.exits)) or 'every step'} was skipped")
        return success(self._task, fusion, sweep)

    def _after_saving(self, error: BaseException) -> BaseException:
        """Save the journal, and return how the task ends. It cannot wait without the journal."""
        if isinstance(error, Skip) or not hasattr(self, "journal"):
            return error
        is_wait = isinstance(error, Signal) and not isinstance(error, Fail)
        try:
            self.journal.save()
            is_last_try = isinstance(error, Fail) or not (is_wait or self.services.run.can_retry)
            if is_last_try and any(e.state == "success" for e in self.journal.entries.values()):
                self._handover.write(self.journal.as_text)
        except Exception as refusal:
            log.error("Cannot save the progress: %s", refusal)
            if is_wait:
                return refusal
        return error
