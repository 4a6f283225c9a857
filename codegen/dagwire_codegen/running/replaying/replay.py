"""A run of one task, whose upstreams' results come from a run on Airflow."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._execution.conf import params_from
from dagwire._execution.exact_xcoms import copy_key
from dagwire._execution.services import Outcome, Services, XComs
from dagwire._execution.tables.places import LocalStore
from dagwire._memory.event_loop import outside_event_loop
from dagwire._memory.restoring import restore
from dagwire._memory.results import TaskResult
from dagwire._memory.run import Run
from dagwire._memory.services import MemoryXComs
from dagwire._model.inputs import NEXT_PASS_KEY, RESULT_KEY, upstream_ids
from dagwire._planner.order import reachable
from dagwire._problems import DagError, Problem, did_you_mean
from dagwire._values.exact_copy import join
from dagwire._values.notes import items_of
from dagwire_codegen.running.replaying.airflow_api import AirflowRun, InstanceRecord

if TYPE_CHECKING:
    from dagwire._memory.observer import Observer
    from dagwire._memory.request import RunRequest
    from dagwire._memory.results import RunResult
    from dagwire._memory.world import World
    from dagwire._model.plan import DagPlan, TaskPlan

_REQUESTS_AT_ONCE = 8
_FINAL_STATES = ("success", "failed", "skipped", "upstream_failed")


def replay(
    plan: DagPlan, world: World, request: RunRequest, observer: Observer, airflow: AirflowRun
) -> RunResult:
    """Run `request.only` on that run's inputs, params and dates. Raises DagError if it cannot."""
    if request.only not in plan.tasks:
        fix = did_you_mean(request.only or "", plan.tasks)
        raise DagError(
            [Problem(f"Dag {plan.id!r} has no task {request.only!r}", plan.site, fix=fix)]
        )
    world.secrets.add(airflow.token)
    world.local_store = LocalStore(reads_dag_store=True)
    there = airflow.details()
    declared = plan.params.type.__dataclass_fields__ if plan.params else ()
    params = params_from(plan.params.defaults if plan.params else {}, there.conf or {})
    request = replace(
        request,
        run_id=there.dag_run_id,
        params={name: value for name, value in params.items() if name in declared},
        logical_date=there.logical_date,
        partition_key=there.partition_key,
        triggering_events=airflow.triggering_events()
        if there.run_type == "asset_triggered"
        else (),
    )
    with outside_event_loop():
        run = _Replay(plan, world, request, observer, airflow)
        start, end = there.data_interval_start, there.data_interval_end
        run.info = replace(run.info, data_interval_start=start, data_interval_end=end)
        return run.execute()


class _Replay(Run):
    """A run in memory that takes its upstreams' results from Airflow."""

    def __init__(
        self,
        plan: DagPlan,
        world: World,
        request: RunRequest,
        observer: Observer,
        airflow: AirflowRun,
    ) -> None:
        self._airflow, self._target = airflow, plan.tasks[request.only or ""]
        self._on_airflow, self._mocked = plan.on_airflow.tasks, set(request.mocks)
        self.fetched: set[str] = set()
        """The upstreams whose results are here."""
        super().__init__(plan, world, request, observer)

    def _airflow_task(self, task: TaskPlan) -> TaskPlan:
        """Return the task of Airflow's that `task` is, or is a step of."""
        return self._on_airflow[task.steps_of_tasks.get(task.id, task.id)]

    def _choose(self, selected: Sequence[str]) -> tuple[list[str], list[str]]:
        """Choose the task, and the fused steps before it, whose results Airflow does not have."""
        target, tasks = self._target, self.plan.tasks
        fusion = self._airflow_task(target).fusion
        steps = set(fusion.steps if fusion else ())
        ends = [
            target.id,
            *([target.loop.gate] if target.loop and target.loop.gate in steps else ()),
        ]
        needed = reachable(ends, {id: tasks[id].upstream for id in tasks}, steps.__contains__)
        chosen = [id for id in selected if id in needed]
        return chosen, chosen

    def run_tasks(self, ids: Sequence[str], inside: str | None = None) -> None:
        """Fetch what the chosen tasks read, and run them. In a loop, that is its last pass."""
        if inside is not None:
            return super().run_tasks(ids, inside)
        tasks, there = self.plan.tasks, self._airflow_task(self._target)
        if there.loop:
            started = [each for each in self._airflow.instances(there.id) if each.state]
            self.loop_pass = started[-1].loop_pass if started else 1
            if self.loop_pass > 1:
                self._fetch_loop_state(there.loop.gate)
        read = {up for id in ids for each in tasks[id].sources for up in upstream_ids(each)}
        before = read.union(*(tasks[id].upstream for id in ids)).difference(ids)
        self.fetched = read
        if idle := sorted(self._mocked.intersection(tasks) - before - set(ids)):
            message = (
                f"the mock for {idle[0]!r} has no effect: {self._target.id!r} does not read it"
            )
            raise DagError([Problem(message, tasks[idle[0]].site)])
        for id in filter(before.__contains__, tasks):
            # An empty operator gets a mock by default, but its state on Airflow still counts.
            is_unasked = id not in self._mocked and getattr(tasks[id].body, "does_nothing", False)
            is_mock = id in self.request.mocks and not is_unasked
            result = self._run_task(tasks[id]) if is_mock else self._fetched(tasks[id], id in read)
            self._record(tasks[id], result)
        super().run_tasks(ids, there.loop.group if there.loop else None)
        if not self.results[self._target.id].tries:
            state = self.results[self._target.id].state
            if state == "skipped" or len(ids) == 1:
                message = f"{self._target.id!r} cannot be replayed: on these inputs it is {state}"
                raise DagError([Problem(message, self._target.site)])
        return None

    def _fetch_loop_state(self, gate_id: str) -> None:
        for instance in self._airflow.instances(gate_id):
            if instance.loop_pass == self.loop_pass - 1:
                gate = self.plan.id, self.info.run_id, gate_id
                for key in (NEXT_PASS_KEY, copy_key(NEXT_PASS_KEY)):
                    self.world.mapped_results[gate, key] = [self._airflow.xcom(instance, key)]

    def _instances(self, there: TaskPlan) -> list[InstanceRecord]:
        """Return a task's instances in the pass that is replayed, or else in its last pass."""
        instances = self._airflow.instances(there.id)
        in_same_loop = there.loop and there.loop == self._target.loop
        wanted = (
            self.loop_pass if in_same_loop else max((i.loop_pass for i in instances), default=0)
        )
        return [each for each in instances if each.loop_pass == wanted]

    def _fetched(self, task: TaskPlan, is_read: bool) -> TaskResult:
        """Return an upstream's result on Airflow, stored here as if it had just run."""
        there = self._airflow_task(task)
        instances = self._instances(there)
        if not instances or any(each.state not in _FINAL_STATES for each in instances):
            fault = "has not ended" if instances else "is not"
            message = f"{there.id!r} {fault} in the run {self.info.run_id!r} on Airflow"
            fix = "replay a run that got this far, with the version of the Dag that made it"
            raise DagError(
                [Problem(f"{message}, and {self._target.id!r} needs it", task.site, fix=fix)]
            )
        key = there.fusion.results.get(task.id) if there.fusion else RESULT_KEY
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            values = [*pool.map(partial(self._value, key if is_read else None), instances)]
        outcomes = [
            Outcome("success" if value is not None else each.state, value)  # type: ignore[arg-type]
            for each, value in zip(instances, values, strict=True)
        ]
        is_mapped = instances[0].map_index >= 0
        has_items = task.is_mapped or task.for_each
        if there.fusion and is_read and has_items and (there.batch or not is_mapped):
            # Each of Airflow's instances has stored a list of the step's results.
            lists = [items_of(value) for value in values if value is not None]
            if lists:
                outcomes = [Outcome("success", item) for items in lists for item in items]
                is_mapped = True
        if not is_mapped:
            return restore(self, task, -1, outcomes[0])
        results = [restore(self, task, index, each) for index, each in enumerate(outcomes)]
        return TaskResult.of_instances(task, results)

    def _value(self, key: str | None, instance: InstanceRecord) -> Any:
        stored = self._airflow.xcom(instance, key) if key else None
        if key is None or stored is None:
            return None
        return join(stored, self._airflow.xcom(instance, copy_key(key)))[0]

    def services_for_attempt(self, services: Services) -> Services:
        """Return services that ask Airflow for the XComs that a task looks up by key."""
        xcoms: XComs = _FallingBack(services, self)
        return replace(services, xcoms=xcoms)

    def xcom_on_airflow(self, key: str, task_id: str, map_index: int) -> Any:
        """Return an XCom of another task of the run, unless that task runs here."""
        if task_id in self._selected or task_id not in self._on_airflow:
            return None
        found = [i for i in self._instances(self._on_airflow[task_id]) if i.map_index == map_index]
        return self._airflow.xcom(found[0], key) if found else None


class _FallingBack(MemoryXComs):
    """XComs that are looked for in memory first, and then in the run on Airflow."""

    def __init__(self, services: Services, run: _Replay) -> None:
        super().__init__(services.run, run.world)
        self._replay = run

    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        here = super().get(key, task_id, dag_id, run_id, map_index)
        is_fetched = key in (RESULT_KEY, copy_key(RESULT_KEY)) and task_id in self._replay.fetched
        if here is not None or is_fetched or (dag_id, run_id) != (self.run.dag_id, self.run.run_id):
            return here
        return self._replay.xcom_on_airflow(key, task_id, map_index)
