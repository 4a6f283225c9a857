"""What a run in memory is asked to do, and checking that against the Dag."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from dagwire._model.operator import OperatorBody
from dagwire._problems import Problem, did_you_mean

if TYPE_CHECKING:
    from dagwire._model.assets import AssetEvent
    from dagwire._model.plan import DagPlan


class RunRequest(Struct, kw_only=True):
    """What a test or a command gives a run in memory."""

    params: object = {}
    mocks: Mapping[str, object] = {}
    events: Mapping[str, object] = {}
    """By task id: the payload that its Defer comes back with."""
    answers: Mapping[str, str] = {}
    logical_date: datetime | None = None
    data_interval: tuple[datetime, datetime] | None = None
    partition_key: str | None = None
    only: str | None = None
    """Run this task and its upstreams, and nothing else."""
    triggering_events: Sequence[AssetEvent] = ()
    run_id: str | None = None
    operators: bool = False
    """Really execute the operators that have no mock."""
    real_time: bool = False
    """Really wait out a Reschedule, as a person at a terminal expects and a test does not."""


def request_problems(
    plan: DagPlan, request: RunRequest, selected: Sequence[str]
) -> Iterator[Problem]:
    """Yield each way in which the request does not fit the Dag's selected tasks."""
    named = [*request.mocks, *request.events, *request.answers, *filter(None, [request.only])]
    for id in named:
        if id in plan.groups:
            message = f"{id!r} is a group of Dag {plan.id!r}, not a task"
            own_tasks = "name its tasks; the mock of a group stands only for its operators"
            yield Problem(message, plan.groups[id].site, fix=own_tasks)
        elif id not in plan.tasks:
            fix = did_you_mean(id, plan.tasks)
            yield Problem(f"Dag {plan.id!r} has no task {id!r}", plan.site, fix=fix)
    for moment in (request.logical_date, *(request.data_interval or ())):
        if moment is not None and moment.utcoffset() is None:
            yield Problem(f"the date {moment} needs a time zone, such as UTC", plan.site)
    for task in map(plan.tasks.__getitem__, selected):
        is_mocked = task.id in request.mocks
        if isinstance(task.body, OperatorBody) and not (is_mocked or request.operators):
            yield Problem(
                f"{task.id!r} needs a mock: a {task.body.name} runs only if you ask for that",
                task.site,
                fix=f"give its result: mocks={{{task.id!r}: ...}}, or --mock {task.id}=JSON; "
                "or really run it: operators=True, or --operators",
            )
