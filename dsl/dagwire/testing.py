"""Run a Dag or one task in memory, in a test."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from dagwire._memory.request import RunRequest
from dagwire._memory.results import RunResult, TaskResult
from dagwire._memory.run import run_plan
from dagwire._memory.single_task import plan_around, refuse_unfit_arguments
from dagwire._memory.world import World
from dagwire._model.assets import AssetEvent
from dagwire._model.defs import DagDef
from dagwire._planner.operator_checks import operator_errors
from dagwire._problems import report
from dagwire._rebuilding.in_process import refuse_changing
from dagwire._registry import plan_of

__all__ = ["RunResult", "TaskResult", "World", "run", "run_task"]


def run(
    dag: type | DagDef,
    *,
    params: object = None,
    variables: Mapping[str, object] | None = None,
    connections: Mapping[str, object] | None = None,
    mocks: Mapping[str, object] | None = None,
    operators: bool = False,
    events: Mapping[str, object] | None = None,
    answers: Mapping[str, str] | None = None,
    logical_date: datetime | None = None,
    data_interval: tuple[datetime, datetime] | None = None,
    partition_key: str | None = None,
    triggering_events: Sequence[AssetEvent[Any]] = (),
    dags: Iterable[type | DagDef] = (),
    world: World | None = None,
) -> RunResult:
    """Run a Dag in memory, and return the state and the result of each task.

    Values cross each edge encoded, as on Airflow. Retries and reschedules do not sleep.

    Args:
        params: A dict, or an instance of the Dag's params class.
        connections: By id: a Connection, a dict of its fields, or a URI.
        mocks: By task id: its result, an exception to raise, or a function of its parameters.
        operators: Really execute the operators that have no mock, with no database or server.
        events: By task id: the payload that its Defer comes back with.
        answers: By task id: the option that its Ask comes back with.
        dags: Other Dags that its tasks may start with `trigger_dag`.
        world: Pass the same World to several runs to keep Variables and asset state between them.

    Raises:
        DagError: The Dag has a mistake, or one of these arguments does not fit it.
    """
    world = _world_with(world, variables, connections, dags)
    request = RunRequest(
        params=params or {},
        mocks=mocks or {},
        operators=operators,
        events=events or {},
        answers=answers or {},
        logical_date=logical_date,
        data_interval=data_interval,
        partition_key=partition_key,
        triggering_events=triggering_events,
    )
    plan = plan_of(dag)
    refuse_changing(dag, plan, will_run=True)
    report(*operator_errors(plan))
    return run_plan(plan, world, request)


def run_task(
    task: Callable[..., Any],
    arguments: Mapping[str, object] | None = None,
    *,
    variables: Mapping[str, object] | None = None,
    connections: Mapping[str, object] | None = None,
    event: object = None,
    answer: str | None = None,
    logical_date: datetime | None = None,
    data_interval: tuple[datetime, datetime] | None = None,
    partition_key: str | None = None,
    triggering_events: Sequence[AssetEvent[Any]] = (),
    dags: Iterable[type | DagDef] = (),
    world: World | None = None,
) -> TaskResult:
    """Run one task, with its own options and a working `Client` and `Context`.

    The other keywords are those of `run`.

    Args:
        task: A task's method, such as `Sales.total`, or a function.
        arguments: By parameter name. Each arrives as it would from an upstream task.
        event: The payload that its Defer comes back with.
        answer: The option that its Ask comes back with.

    Raises:
        DagError: The task or its Dag has a mistake, or an argument does not fit.
    """
    plan = plan_around(task, arguments or {})
    *_, id = plan.tasks
    request = RunRequest(
        events={} if event is None else {id: event},
        answers={} if answer is None else {id: answer},
        logical_date=logical_date,
        data_interval=data_interval,
        partition_key=partition_key,
        triggering_events=triggering_events,
    )
    result = run_plan(plan, _world_with(world, variables, connections, dags), request)
    refuse_unfit_arguments(plan, result)
    return result[id]


def _world_with(
    world: World | None,
    variables: Mapping[str, object] | None,
    connections: Mapping[str, object] | None,
    dags: Iterable[type | DagDef],
) -> World:
    world = world or World()
    world.add(variables or {}, connections or {})
    world.dags.update({plan.id: plan for plan in map(plan_of, dags)})
    return world
