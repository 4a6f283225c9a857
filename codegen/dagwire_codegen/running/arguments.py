"""The command line's text and the environment, as the values that a run takes."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, NamedTuple, TypeVar

import msgspec

from dagwire._memory.request import RunRequest
from dagwire._memory.supplied import connection_from, params_from_text
from dagwire._memory.world import World
from dagwire._model.plan import DagPlan
from dagwire._model.schedule import Intervals, cron_text
from dagwire._problems import Problem, collecting, report
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.types import type_name

T = TypeVar("T")


class Arguments(NamedTuple):
    task: str | None
    params: dict[str, str]
    vars: dict[str, str]
    conns: dict[str, str]
    mocks: dict[str, str]
    events: dict[str, str]
    answers: dict[str, str]
    logical_date: datetime | None
    wait: bool


class _OrEnvironment(dict[str, T]):
    """Falls back on the environment when a task asks, so a bad entry harms only its reader."""

    def __init__(self, prefix: str, parse: Callable[[str, str], T]) -> None:
        self._prefix, self._parse = prefix, parse

    def get(self, key: str, default: Any = None, /) -> Any:
        text = os.environ.get(self._prefix + key.upper())
        return super().get(key, default) if key in self or text is None else self._parse(key, text)


def world_from(arguments: Arguments) -> World:
    world = World()
    world.variables = _OrEnvironment("AIRFLOW_VAR_", lambda _, text: text)
    world.connections = _OrEnvironment("AIRFLOW_CONN_", connection_from)
    world.add(arguments.vars, arguments.conns)
    return world


def request_from(arguments: Arguments, plan: DagPlan) -> RunRequest:
    """Raises DagError."""
    request = RunRequest(only=arguments.task, answers=arguments.answers, real_time=arguments.wait)
    if start := arguments.logical_date:
        zone = _tzinfo(plan.timezone)
        request.logical_date = start = start if start.tzinfo else start.replace(tzinfo=zone)
        if isinstance(schedule := plan.options.get("schedule"), Intervals):
            request.data_interval = start, _end_of(schedule, start.astimezone(zone))
    with collecting() as problems:
        request.events = {id: _event(id, text) for id, text in arguments.events.items()}
        request.mocks = {id: _mock(plan, id, text) for id, text in arguments.mocks.items()}
        request.params = params_from_text(plan, arguments.params)
    report(*problems)
    return request


def _event(task_id: str, text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        fix = f"""quote it, as in --event {task_id}='{{"status": "done"}}'"""
        report(Problem(f"the event for {task_id!r} is not JSON: {error}", fix=fix))
        return None


def _mock(plan: DagPlan, task_id: str, text: str) -> object:
    if task_id not in plan.tasks:  # The run reports it, with the nearest id.
        return None
    task = plan.tasks[task_id]
    returns = task.body.signature.returns
    try:
        return codec_for(returns).from_text(text)
    except ValueMismatchError as error:
        message = f"the mock for {task_id!r} does not fit {type_name(returns)}: {error}"
        report(Problem(message, task.site))
        return None


def _tzinfo(zone: str | int) -> tzinfo:
    from zoneinfo import ZoneInfo

    return timezone(timedelta(seconds=zone)) if isinstance(zone, int) else ZoneInfo(zone)


def _end_of(schedule: Intervals, start: datetime) -> datetime:
    if isinstance(schedule.every, timedelta):
        return (start.astimezone(UTC) + schedule.every).astimezone(start.tzinfo)

    from croniter import croniter

    cron = cron_text(schedule) or ""
    if croniter.expand(cron)[0][1] == ["*"]:  # It runs in every hour, even one that comes twice.
        return croniter(cron, start).get_next(datetime)
    # As Airflow does, follow the wall clock, and take the later moment if the clocks change then.
    wall: datetime = croniter(cron, start.replace(tzinfo=None)).get_next(datetime)
    moments = (wall.replace(tzinfo=start.tzinfo, fold=fold).astimezone(UTC) for fold in (0, 1))
    return max(moments).astimezone(start.tzinfo)
