"""A whole Dag run in memory."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._execution.client import Client
from dagwire._execution.conf import params_from
from dagwire._execution.services import Outcome, RunInfo, Services, in_utc
from dagwire._memory.event_loop import outside_event_loop
from dagwire._memory.fused_states import show_as_one_task
from dagwire._memory.instance import run_instance
from dagwire._memory.intervals import data_interval
from dagwire._memory.mocks import mocked, mocks_by_task, skipped_by
from dagwire._memory.observer import Observer
from dagwire._memory.real_operators import real_operators
from dagwire._memory.request import RunRequest, request_problems
from dagwire._memory.results import RunResult, TaskResult
from dagwire._memory.scheduler import Scheduler
from dagwire._memory.selection import select
from dagwire._memory.services import memory_services
from dagwire._memory.supplied import conf_from
from dagwire._memory.trigger_rules import run_state
from dagwire._memory.world import World
from dagwire._problems import DagError

if TYPE_CHECKING:
    from dagwire._execution.inputs import Resolver
    from dagwire._model.plan import DagPlan, GroupPlan, TaskPlan

_MAX_TRIGGER_DEPTH = 20


def run_plan(
    plan: DagPlan, world: World, request: RunRequest, observer: Observer | None = None
) -> RunResult:
    """Run a Dag in memory. Raises DagError, before any task runs, if the request does not fit."""
    world.dags.setdefault(plan.id, plan)
    with outside_event_loop():
        return Run(plan, world, request, observer or Observer()).execute()


class Run(Scheduler):
    """One Dag run, whose tasks store their XComs and state in a `World`."""

    def __init__(
        self, plan: DagPlan, world: World, request: RunRequest, observer: Observer
    ) -> None:
        request = replace(request, mocks=mocks_by_task(plan, request.mocks, request.operators))
        whole_plan = plan
        plan, selected = select(plan, request.only, request.mocks)
        super().__init__(plan)
        self._selected, may_run = self._choose(selected)
        self.world, self.request, self.observer = world, request, observer
        self.observing = threading.RLock()
        """Held around calls to the observer, since items may run on threads."""
        if problems := list(request_problems(plan, request, may_run)):
            raise DagError(problems)
        start, end = map(in_utc, request.data_interval or data_interval(plan, request.logical_date))
        self.info = RunInfo(
            dag_id=plan.id,
            task_id="",
            run_id=request.run_id or f"manual__{datetime.now(UTC).isoformat()}",
            logical_date=in_utc(request.logical_date),
            data_interval_start=start,
            data_interval_end=end,
            conf=conf_from(plan, request.params),
            partition_key=request.partition_key,
            triggering_events=request.triggering_events,
        )
        self.operators = real_operators(self, whole_plan)
        if self.operators:
            self.plan = self.operators.scheduled(plan)
            self._selected = self.operators.sensors_last(self._selected)
        self.result = world.runs[plan.id, self.info.run_id] = RunResult(plan.id, self.info.run_id)
        self.result.tasks, self.result.info = self.results, self.info
        self._queued: list[Run] = []
        self._depth = 0
        self._failing_fast = False
        timeout: timedelta | None = plan.options.get("dagrun_timeout")
        self._deadline = time.monotonic() + timeout.total_seconds() if timeout else math.inf

    def execute(self) -> RunResult:
        """Run the selected tasks, and return their results with the run's state."""
        self.result.state = "running"
        self.run_tasks(self._selected)
        timed_out = time.monotonic() > self._deadline
        stopped = timed_out or self._failing_fast
        self.result.state = "failed" if stopped else run_state(self.plan, self._states)
        return self.result

    def services_for_attempt(self, services: Services) -> Services:
        """Return the services that an attempt gets. A subclass may put its own parts into them."""
        return services

    def _choose(self, selected: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return the tasks that take part in the run, and those of them whose bodies may run."""
        return list(selected), list(selected)

    def _outcome_of(self, task: TaskPlan, map_index: int) -> tuple[TaskResult, Outcome]:
        """Run one instance. A subclass may give an earlier outcome instead."""
        return run_instance(self, task, map_index)

    def _is_stopped(self, task: TaskPlan) -> bool:
        return (self._failing_fast and not task.is_teardown) or time.monotonic() > self._deadline

    def _run_task(self, task: TaskPlan) -> TaskResult:
        if self._is_stopped(task):
            return TaskResult(task, "skipped")
        if task.id in self.request.mocks:
            task = mocked(self.plan, task, self.request.mocks[task.id])
        return super()._run_task(task)

    def _run_instance(self, task: TaskPlan, map_index: int) -> TaskResult:
        if self._is_stopped(task):
            return TaskResult(task, "skipped")
        result, outcome = self._outcome_of(task, map_index)
        self._follow(outcome, map_index)
        if outcome.state == "success" and task.id in self.request.mocks:
            if self.operators:
                self.operators.spread_mock(task, map_index)
            skipped = skipped_by(self.plan, self.plan.tasks[task.id], outcome.value)
            self._branched_away.update((id, map_index) for id in skipped)
        self._record_events(task, outcome)
        if result.state == "failed" and self.plan.options.get("fail_fast") and not task.is_teardown:
            self._failing_fast = True
        return result

    def _resolver(self, task: TaskPlan) -> Resolver:
        info = replace(self.info, task_id=task.id, loop_pass=self.loop_pass)
        return Client(task, memory_services(self, info, timedelta(0)))._resolver

    def _task_ended(self, task: TaskPlan, result: TaskResult) -> None:
        self.world.list_results((self.plan.id, self.info.run_id, task.id), task, result)
        self.observer.finished(task, result)

    def _forget_results(self, task_ids: Sequence[str]) -> None:
        for id in task_ids:
            self.world.forget((self.plan.id, self.info.run_id, id), self.results.get(id))

    def _run_block(self, group: GroupPlan, ids: list[str]) -> None:
        """Run a loop or a fused group. To what follows it, a fused group fails as one task."""
        skipped_before = set(self._branched_away)
        super()._run_block(group, ids)
        if group.id == self.plan.tasks[ids[0]].fused:
            broken = show_as_one_task(self.plan, ids, self.results, self._states, self._item_states)
            # A task that fails skips nothing.
            self._branched_away = skipped_before | {
                (id, index) for id, index in self._branched_away if not {index, -1} & broken
            }

    def _record_events(self, task: TaskPlan, outcome: Outcome) -> None:
        for emitted in outcome.events:
            event = replace(
                emitted,
                timestamp=datetime.now(UTC),
                source_dag_id=self.plan.id,
                source_task_id=task.id,
                source_run_id=self.info.run_id,
            )
            self.world.asset_events.append(event)
            self.result.asset_events.append(event)

    def queue_run(
        self, plan: DagPlan, run_id: str, conf: dict[str, Any], logical_date: datetime | None
    ) -> None:
        """Accept a run that a task has triggered. It starts when that task's attempt ends."""
        if self._depth >= _MAX_TRIGGER_DEPTH:
            raise RecursionError(f"Dags have triggered each other {self._depth} levels deep")
        # Airflow does not refuse conf that is not a param, and no task reads it.
        declared = plan.params.type.__dataclass_fields__ if plan.params else ()
        params = {name: value for name, value in params_from({}, conf).items() if name in declared}
        request = RunRequest(
            params=params,
            run_id=run_id,
            logical_date=logical_date,
            real_time=self.request.real_time,
            operators=self.request.operators,
        )
        run = Run(plan, self.world, request, Observer())
        run._depth = self._depth + 1
        self._queued.append(run)
        self.result.triggered.append(run.result)

    def start_triggered_runs(self) -> bool:
        """Run the Dags that tasks have triggered, and return whether there were any.

        This is called between attempts, so the task that triggered a run first sees it queued.
        """
        queued, self._queued = self._queued, []
        for run in queued:
            run.execute()
        return bool(queued)
