"""Answers the task runner's requests about Dag runs and their task instances."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms

from dagwire._memory.services import memory_services
from dagwire._model.option_values import as_list
from dagwire.airflow._in_memory.task_instances import dag_run_fields

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._memory.results import RunResult
    from dagwire._memory.run import Run


class RunRequests:
    """The part of a `Supervisor` that knows the runs of the `World`."""

    def __init__(self, run: Run, info: RunInfo) -> None:
        self._run, self._world = run, run.world
        self.services = memory_services(run, info, timedelta(0))

    def _trigger_dag_run(self, msg: Any) -> Any:
        if getattr(msg, "reset_dag_run", False):
            self._world.runs.pop((msg.dag_id, msg.run_id), None)
        conf = msg.conf or {}
        if self.services.other_runs.trigger_dag(msg.dag_id, msg.run_id, conf, msg.logical_date):
            return comms.OKResponse(ok=True)
        return comms.ErrorResponse(error=ErrorType.DAGRUN_ALREADY_EXISTS)

    def _runs(self, msg: Any) -> Iterator[RunResult]:
        """Yield the runs that a request selects. One that is only queued runs first."""
        self._run.start_triggered_runs()
        ids = getattr(msg, "run_ids", None) or as_list(getattr(msg, "run_id", None))
        dates = getattr(msg, "logical_dates", None)
        for (dag_id, run_id), run in self._world.runs.items():
            is_on_date = not dates or (run.info and run.info.logical_date in dates)
            if dag_id == msg.dag_id and (not ids or run_id in ids) and is_on_date:
                yield run

    def _one_run(self, msg: Any) -> RunResult:
        for run in self._runs(msg):
            return run
        raise LookupError(f"Dag {msg.dag_id!r} has no run {msg.run_id!r}")

    def _get_dag_run(self, msg: Any) -> Any:
        return comms.DagRunResult.model_validate(dag_run_fields(self._one_run(msg)))

    def _get_dag_run_state(self, msg: Any) -> Any:
        return comms.DagRunStateResult.model_validate({"state": self._one_run(msg).state})

    def _get_dr_count(self, msg: Any) -> Any:
        states = [run.state for run in self._runs(msg)]
        return comms.DRCount(count=sum(not msg.states or state in msg.states for state in states))

    def _instances(self, msg: Any) -> Iterator[tuple[str, str, int, str]]:
        """Yield the run id, task id, map index and state of each instance that has ended."""
        ids, group = getattr(msg, "task_ids", None), getattr(msg, "task_group_id", None)
        for run in self._runs(msg):
            plan = self._world.dags[run.dag_id]
            for id, task in run.tasks.items():
                groups = [plan.tasks[id].group]
                while groups[-1] is not None:
                    groups.append(plan.groups[groups[-1]].parent)
                if (not ids or id in ids) and group in groups:
                    for index, each in [*enumerate(task.instances)] or [(-1, task)]:
                        if getattr(msg, "map_index", None) in (None, index):
                            yield run.run_id, id, index, each.state

    def _get_ti_count(self, msg: Any) -> Any:
        info = self.services.run
        is_own = (msg.dag_id, msg.run_ids, msg.task_ids) == (
            info.dag_id,
            [info.run_id],
            [info.task_id],
        )
        # Airflow needs this count to find the task's upstreams in a mapped group.
        if is_own and not msg.states:
            return comms.TICount(count=self._run.instance_count)
        states = [state for *_, state in self._instances(msg)]
        return comms.TICount(count=sum(not msg.states or state in msg.states for state in states))

    def _get_task_states(self, msg: Any) -> Any:
        states: dict[str, dict[str, str]] = {}
        for run_id, id, index, state in self._instances(msg):
            states.setdefault(run_id, {})[id if index < 0 else f"{id}_{index}"] = state
        return comms.TaskStatesResult(task_states=states)

    def _get_task_breadcrumbs(self, msg: Any) -> Any:
        crumbs = [
            {"task_id": id, "map_index": index, "state": state}
            for _, id, index, state in self._instances(msg)
        ]
        return comms.TaskBreadcrumbsResult(breadcrumbs=crumbs)

    def _get_dag(self, msg: Any) -> Any:
        return comms.DagResult.model_construct(dag_id=msg.dag_id, is_paused=False)

    def _earlier_run(self, state: str | None) -> RunResult | None:
        """Return this Dag's latest run before this one, by logical date."""
        own = self.services.run
        earlier = {
            date: run
            for run in self._world.runs.values()
            if run.dag_id == own.dag_id and state in (None, run.state)
            if run.info and (date := run.info.logical_date) and date < (own.logical_date or date)
        }
        return earlier[max(earlier)] if earlier else None

    def _get_previous_dag_run(self, msg: Any) -> Any:
        run = self._earlier_run(msg.state)
        return comms.PreviousDagRunResult.model_validate({"dag_run": run and dag_run_fields(run)})

    def _get_prev_successful_dag_run(self, msg: Any) -> Any:
        run = self._earlier_run("success")
        return comms.PrevSuccessfulDagRunResult.model_validate(dag_run_fields(run) if run else {})
