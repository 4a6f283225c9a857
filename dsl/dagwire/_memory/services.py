"""The Services of a task that runs in memory."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from dagwire._execution.errors import DagNotFoundError
from dagwire._execution.failures import ERROR_KEY
from dagwire._execution.services import (
    Lifecycle,
    OtherRuns,
    RunInfo,
    Secrets,
    Services,
    StateBackend,
    XComs,
)
from dagwire._execution.signals import Ask, Defer
from dagwire._problems import did_you_mean
from dagwire._values.airflow_serde import wrap
from dagwire._values.jsonb import through_jsonb

if TYPE_CHECKING:
    from dagwire._execution.connection import Connection
    from dagwire._memory.run import Run
    from dagwire._memory.world import TaskKey, World
    from dagwire._model.assets import Asset, AssetEvent
    from dagwire._model.inputs import Result


def memory_services(dag_run: Run, run: RunInfo, waited: timedelta) -> Services:
    """Return the Services for one attempt. `waited` is the time spent on its reschedules so far."""
    if run.resume is None:  # Airflow clears a task's XComs before each try.
        dag_run.world.xcoms.pop(_instance_key(run), None)
    return dag_run.services_for_attempt(current_services(dag_run, run, waited))


def current_services(dag_run: Run, run: RunInfo, waited: timedelta = timedelta(0)) -> Services:
    """Return the Services of an attempt, without clearing the XComs of an earlier try."""
    world = dag_run.world
    return Services(
        run=run,
        xcoms=MemoryXComs(run, world),
        secrets=_Secrets(world),
        state=_State(run, world),
        other_runs=_OtherRuns(dag_run),
        lifecycle=_Lifecycle(waited),
        memo=dag_run.memo,
        local_store=world.local_store,
    )


def _instance_key(run: RunInfo) -> tuple[TaskKey, int]:
    return (run.dag_id, run.run_id, run.task_id), run.map_index


class MemoryXComs(XComs):
    """The XComs of a `World`."""

    def __init__(self, run: RunInfo, world: World) -> None:
        super().__init__(run)
        self._world = world

    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        return self._world.xcoms.get(((dag_id, run_id, task_id), map_index), {}).get(key)

    def set(self, key: str, value: Any, mapped_length: int | None = None) -> None:
        self._world.xcoms.setdefault(_instance_key(self.run), {})[key] = through_jsonb(value)

    def leave_with(self, task_id: str, key: str, value: Any) -> None:
        instance = (self.run.dag_id, self.run.run_id, task_id), -1
        self._world.xcoms.setdefault(instance, {})[key] = through_jsonb(value)

    def mapped_results(self, source: Result) -> list[Any]:
        task = self.run.dag_id, self.run.run_id, source.task_id
        return self._world.mapped_results.get((task, source.key), [])

    def count_mapped_results(self, source: Result) -> int:
        return len(self.mapped_results(source))

    def mapped_result(self, source: Result, position: int) -> Any:
        results = self.mapped_results(source)
        return results[position] if results else None


class _Secrets(Secrets):
    def __init__(self, world: World) -> None:
        self._world = world

    def get_variable(self, key: str) -> str | None:
        return self._world.variables.get(key)

    def set_variable(self, key: str, value: str, description: str | None) -> None:
        self._world.variables[key] = value

    def delete_variable(self, key: str) -> None:
        self._world.variables.pop(key, None)

    def get_connection(self, conn_id: str) -> Connection | None:
        return self._world.connections.get(conn_id)

    def mask(self, secrets: Sequence[str]) -> None:
        self._world.secrets.update(secrets)
        for listener in self._world.on_secrets:
            listener()

    def masked_for_others(self) -> Collection[str]:
        return self._world.secrets


class _State(StateBackend):
    def __init__(self, run: RunInfo, world: World) -> None:
        self._world, self._instance = world, (_instance_key(run), run.loop_pass)

    def _store(self, asset: Asset | None) -> dict[str, tuple[Any, datetime | None]]:
        # As on Airflow, the name alone says which asset it is, so a ref finds its state too.
        return self._world.state.setdefault(asset.name if asset else self._instance, {})

    def get(self, asset: Asset | None, key: str) -> Any:
        value, expires_at = self._store(asset).get(key, (None, None))
        return None if expires_at and expires_at <= datetime.now(UTC) else value

    def set(self, asset: Asset | None, key: str, value: Any, expires_at: datetime | None) -> None:
        self._store(asset)[key] = (value, expires_at)

    def delete(self, asset: Asset | None, key: str) -> None:
        self._store(asset).pop(key, None)

    def clear(self, asset: Asset | None) -> None:
        self._store(asset).clear()


class _OtherRuns(OtherRuns):
    def __init__(self, dag_run: Run) -> None:
        self._world, self._start_run = dag_run.world, dag_run.queue_run

    def ended_instances(self, run: RunInfo) -> list[dict[str, Any]]:
        # Items on other threads may add XComs meanwhile.
        stored = list(self._world.xcoms.items())
        rows = [
            (task_id, map_index, "failed", None)
            for ((dag_id, run_id, task_id), map_index), xcoms in stored
            if (dag_id, run_id) == (run.dag_id, run.run_id) and ERROR_KEY in xcoms
        ]
        return [
            {"task_id": id, "map_index": index, "state": state, "duration": seconds}
            for id, index, state, seconds in (*rows, *self._successes(run))
        ]

    def _successes(self, run: RunInfo) -> list[tuple[str, int, str, float]]:
        return [
            (id, index if task.instances else -1, each.state, each.seconds)
            for id, task in self._world.runs[run.dag_id, run.run_id].tasks.items()
            for index, each in enumerate(task.instances or [task])
            if each.state == "success"
        ]

    def task_states(self, run: RunInfo, task_id: str, map_index: int | None) -> list[str]:
        task = self._world.runs[run.dag_id, run.run_id].tasks[task_id]
        states = dict(enumerate(each.state for each in task.instances)) or {-1: task.state}
        return [state for index, state in states.items() if map_index in (None, index)]

    def asset_events(
        self, asset: Asset, after: datetime | None, before: datetime | None, limit: int | None
    ) -> list[AssetEvent]:
        events = [
            event
            for event in self._world.asset_events
            if asset.matches(event.asset)
            and (at := event.timestamp)
            and (after or at) <= at <= (before or at)
        ]
        return deepcopy(events[-limit:] if limit else events)

    def trigger_dag(
        self, dag_id: str, run_id: str, conf: dict[str, Any], logical_date: datetime | None
    ) -> bool:
        if dag_id not in self._world.dags:
            hint = did_you_mean(dag_id, self._world.dags) or "in a test, pass it in dags=[...]"
            raise DagNotFoundError(f"there is no Dag {dag_id!r}; {hint}")
        if (dag_id, run_id) in self._world.runs:
            return False
        self._start_run(self._world.dags[dag_id], run_id, conf, logical_date)
        return True

    def get_dag_run_state(self, dag_id: str, run_id: str) -> str | None:
        run = self._world.runs.get((dag_id, run_id))
        return None if run is None else run.state


class _Lifecycle(Lifecycle):
    def __init__(self, waited: timedelta) -> None:
        self._waited = waited

    def time_waited(self) -> timedelta:
        return self._waited

    def check_wait(self, request: Defer | Ask) -> None:
        if isinstance(request, Defer):
            wrap(request.kwargs)
