"""Turns the command line's text and the environment into the values that a run takes."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from dagwire._execution.errors import StoreError
from dagwire._execution.tables.places import Scratch
from dagwire._execution.tables.task_store import LocalFiles
from dagwire._memory.intervals import zone_of
from dagwire._memory.request import RunRequest
from dagwire._memory.supplied import connection_from, params_from_text
from dagwire._memory.world import World
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan
from dagwire._problems import Problem, collecting, report
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.tables.access import using
from dagwire._values.types import type_name

T = TypeVar("T")

_MOCK_FILES = Scratch()


class RunOptions(NamedTuple):
    """The options of `dagwire run`, still as text."""

    task: str | None
    resume: bool
    only: str | None
    replay: str | None
    airflow: str | None
    params: dict[str, str]
    vars: dict[str, str]
    conns: dict[str, str]
    mocks: dict[str, str]
    events: dict[str, str]
    answers: dict[str, str]
    logical_date: datetime | None
    partition_key: str | None
    wait: bool
    operators: bool


class _OrEnvironment(dict[str, T]):
    """Reads a missing key from the environment.

    It does so only when a task asks, so that a bad entry fails only that task.
    """

    def __init__(self, prefix: str, parse: Callable[[str, str], T]) -> None:
        self._prefix, self._parse = prefix, parse

    def get(self, key: str, default: Any = None, /) -> Any:
        text = os.environ.get(self._prefix + key.upper())
        return super().get(key, default) if key in self or text is None else self._parse(key, text)


def world_from(arguments: RunOptions) -> World:
    """Return the Variables and Connections of the command line, over those of the environment."""
    world = World()
    world.variables = _OrEnvironment("AIRFLOW_VAR_", lambda _, text: text)
    world.connections = _OrEnvironment("AIRFLOW_CONN_", connection_from)
    world.add(arguments.vars, arguments.conns)
    return world


def request_from(arguments: RunOptions, plan: DagPlan) -> RunRequest:
    """Read each value as the type that the Dag gives it. Raises DagError if one does not fit."""
    request = RunRequest(
        only=arguments.only or arguments.task, answers=arguments.answers, real_time=arguments.wait
    )
    request.operators, request.partition_key = arguments.operators, arguments.partition_key
    if start := arguments.logical_date:
        request.logical_date = start if start.tzinfo else start.replace(tzinfo=zone_of(plan))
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
    task = plan.tasks.get(task_id)  # The run reports an id that is not a task's or a group's.
    if task is None or (isinstance(task.body, OperatorBody) and not task.body.declares_result):
        try:
            return json.loads(text)
        except ValueError:
            return text
    returns = task.body.signature.returns
    if isinstance(task.body, OperatorBody) and task.body.mapped_by_factory:
        returns = list.__class_getitem__(returns)
    try:
        with using(LocalFiles(_MOCK_FILES), "whole"):  # A table is given as its file's path.
            return codec_for(returns).from_text(text)
    except (ValueMismatchError, StoreError) as error:
        message = f"the mock for {task_id!r} does not fit {type_name(returns)}: {error}"
        report(Problem(message, task.site))
        return None
