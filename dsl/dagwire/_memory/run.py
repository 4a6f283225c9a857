"""A whole Dag run in memory: one task at a time, upstreams first."""

from __future__ import annotations

import math
import time
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._execution.client import Client
from dagwire._execution.host import RESULT_KEY, Outcome, RunInfo
from dagwire._memory.host import memory_host
from dagwire._memory.instance import run_instance
from dagwire._memory.observer import Observer
from dagwire._memory.request import MockBody, RunRequest, request_problems
from dagwire._memory.results import RunResult, TaskResult
from dagwire._memory.supplied import conf_from
from dagwire._memory.trigger_rules import Gates, States, reachable, run_state
from dagwire._memory.world import World
from dagwire._problems import DagError

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan

MAX_INSTANCES = 1_000_000
_MAX_TRIGGER_DEPTH = 20


def run_plan(
    plan: DagPlan, world: World, request: RunRequest, observer: Observer | None = None
) -> RunResult:
    """Raises DagError, before any task runs, if the request does not fit the Dag."""
    world.dags.setdefault(plan.id, plan)
    return Run(plan, world, request, observer or Observer()).execute()


class Run:
    def __init__(
        self, plan: DagPlan, world: World, request: RunRequest, observer: Observer
    ) -> None:
        self.plan, self.world, self.request, self.observer = plan, world, request, observer
        self._selected = _selected(plan, request.only)
        if problems := list(request_problems(plan, request, self._selected)):
            raise DagError(problems)
        start, end = request.data_interval or (request.logical_date, request.logical_date)
        self.info = RunInfo(
            dag_id=plan.id,
            task_id="",
            run_id=request.run_id or f"manual__{datetime.now(UTC).isoformat()}",
            logical_date=request.logical_date,
            data_interval_start=start,
            data_interval_end=end,
            conf=conf_from(plan, request.params),
            triggering_events=request.triggering_events,
        )
        self.result = world.runs[plan.id, self.info.run_id] = RunResult(plan.id, self.info.run_id)
        self.memo: dict[int, Any] = {}
        self._states: dict[str, States] = {}
        self._branched_away: set[str] = set()
        self._queued: list[Run] = []
        self._depth = 0
        self._failing_fast = False
        timeout: timedelta | None = plan.options.get("dagrun_timeout")
        self._deadline = time.monotonic() + timeout.total_seconds() if timeout else math.inf

    def execute(self) -> RunResult:
        self.result.state = "running"
        gates = Gates(self.plan)
        for id in self._selected:
            task = self.plan.tasks[id]
            if id in self._branched_away or self._is_stopped(task):
                result = TaskResult(task, "skipped")
            elif verdict := gates.verdict(id, self._states):
                result = TaskResult(task, verdict)
            else:
                if id in self.request.mocks:
                    task = replace(task, body=MockBody(task, self.request.mocks[id]))
                result = self._run_mapped(task) if task.is_mapped else self._run_one(task, -1)
            self.result.tasks[id] = result
            self._states[id] = States(each.state for each in result.instances or [result])
            gates.ended(id, self._states[id])
            self.observer.finished(self.plan.tasks[id], result)
        timed_out = time.monotonic() > self._deadline
        stopped = timed_out or self._failing_fast
        self.result.state = "failed" if stopped else run_state(self.plan, self._states)
        return self.result

    def _is_stopped(self, task: TaskPlan) -> bool:
        return (self._failing_fast and not task.is_teardown) or time.monotonic() > self._deadline

    def _run_one(self, task: TaskPlan, map_index: int) -> TaskResult:
        if self._is_stopped(task):
            return TaskResult(task, "skipped")
        result, outcome = run_instance(self, task, map_index)
        self._branched_away.update(outcome.skipped)
        self._record_events(task, outcome)
        if result.state == "failed" and self.plan.options.get("fail_fast") and not task.is_teardown:
            self._failing_fast = True
        return result

    def _run_mapped(self, task: TaskPlan) -> TaskResult:
        host = memory_host(self, replace(self.info, task_id=task.id), timedelta(0))
        count = math.prod(map(Client(task, host)._resolver.count, task.items.values()))
        result = TaskResult(task, "skipped")
        if count > MAX_INSTANCES:
            message = (
                f"{count:,} instances are over the limit of {MAX_INSTANCES:,}; map over batches"
            )
            result.state, result.error = "failed", ValueError(message)
            return result
        result.instances = instances = [self._run_one(task, index) for index in range(count)]
        states = {instance.state for instance in instances}
        result.state = next((s for s in ("failed", "success") if s in states), "skipped")
        result.error = next((i.error for i in instances if i.state == result.state), None)
        result.tries = max((instance.tries for instance in instances), default=0)
        result.seconds = sum(instance.seconds for instance in instances)
        pushed = [instance.encoded for instance in instances if instance.state == "success"]
        result.encoded = [instance.encoded for instance in instances] if pushed else None
        if task.options.get("do_xcom_push", True):
            self.world.mapped_results[(self.plan.id, self.info.run_id, task.id), RESULT_KEY] = (
                pushed
            )
        return result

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
        if self._depth >= _MAX_TRIGGER_DEPTH:
            raise RecursionError(f"Dags have triggered each other {self._depth} levels deep")
        # Airflow does not refuse conf that is not a param, and no task reads it.
        declared = plan.params.type.__dataclass_fields__ if plan.params else ()
        params = {name: value for name, value in conf.items() if name in declared}
        request = RunRequest(
            params=params,
            run_id=run_id,
            logical_date=logical_date,
            real_time=self.request.real_time,
        )
        run = Run(plan, self.world, request, Observer())
        run._depth = self._depth + 1
        self._queued.append(run)
        self.result.triggered.append(run.result)

    def start_triggered_runs(self) -> bool:
        """Called between attempts, so the task that triggered one first sees it queued."""
        queued, self._queued = self._queued, []
        for run in queued:
            run.execute()
        return bool(queued)


def _selected(plan: DagPlan, only: str | None) -> list[str]:
    ids = list(plan.tasks)
    if only in plan.tasks:
        needed = reachable([only], {id: task.upstream for id, task in plan.tasks.items()})
        # A setup that runs must be torn down.
        setups = [id for id in needed if plan.tasks[id].role == "setup"]
        needed.update(
            f for id in setups for f in plan.downstream[id] if plan.tasks[f].role == "teardown"
        )
        ids = [id for id in ids if id in needed]
    # Airflow starts an `always` task at once, without its upstreams' results.
    return sorted(ids, key=lambda id: plan.tasks[id].trigger_rule != "always")
