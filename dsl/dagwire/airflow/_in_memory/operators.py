"""The Airflow Dag of a run in memory, and what the scheduler must know about its operators."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.sdk.definitions._internal.expandinput import ListOfDictsExpandInput
from msgspec.structs import replace

from dagwire._gc import collector_paused
from dagwire._model.expansions import ForEach
from dagwire._model.inputs import RESULT_KEY, Constant, GroupItem, Item, Result
from dagwire._model.operator import OperatorBody
from dagwire._problems import DagError, Problem
from dagwire.airflow._dag import converted_as_before
from dagwire.airflow._in_memory.instance import Instance
from dagwire.airflow._in_memory.requests import Supervisor
from dagwire.airflow._in_memory.task_instances import task_instance
from dagwire.airflow._in_memory.task_process import as_task_process
from dagwire.airflow._settings import setting_of

if TYPE_CHECKING:
    from dagwire._memory.run import Run
    from dagwire._model.plan import DagPlan, TaskPlan


class Operators:
    """The operators of one run that have no mock. Raises DagError if Airflow refuses the Dag."""

    def __init__(self, run: Run, plan: DagPlan, ids: frozenset[str]) -> None:
        if threading.current_thread() is not threading.main_thread():
            message = "operators run only on the main thread, since Airflow's runner needs signals"
            raise DagError([Problem(message, plan.site, fix="mock them, or use the main thread")])
        self._run, self._ids = run, ids
        with collector_paused():
            # In memory each step of a fused group is a task, with XComs of its own.
            self._dag = converted_as_before(replace(plan, lowered=None))
        self._dag.resolve_template_files()  # type: ignore[no-untyped-call]

    def instance(self, task: TaskPlan) -> Instance | None:
        """Return a new instance of the task, if it is one of these operators."""
        if task.id not in self._ids:
            return None
        return Instance(self._run, task, self._dag.task_dict[task.id])

    def spread_mock(self, task: TaskPlan, map_index: int) -> None:
        """Store each key of a mock's result as an XCom, if its operator has `multiple_outputs`."""
        info = self._run.info
        xcoms = self._run.world.xcoms.get(((info.dag_id, info.run_id, task.id), map_index), {})
        result = xcoms.get(RESULT_KEY)
        if isinstance(result, dict) and setting_of(
            self._dag.task_dict[task.id], "multiple_outputs", False
        ):
            xcoms.update(result)

    def scheduled(self, plan: DagPlan) -> DagPlan:
        """Return the plan with the lists that factories have mapped their operators over."""
        tasks = dict(plan.tasks)
        for id in self._ids:
            body = tasks[id].body
            if isinstance(body, OperatorBody) and not body.declares_result:
                tasks[id] = replace(tasks[id], passes_on=Any)
            if _is_mapped_by_factory(tasks[id]):
                tasks[id] = self._with_lists(tasks[id])
        return replace(plan, tasks=tasks)

    def _with_lists(self, task: TaskPlan) -> TaskPlan:
        """Return the task with the lists that it is mapped over, for the scheduler.

        The scheduler reads only the states of those lists' tasks. `count` gives the length.
        """
        operator = self._dag.task_dict[task.id]
        lists: list[Result | Constant] = [
            Result(upstream.task_id)
            for expansion in _expansions(operator)
            for upstream, _ in expansion.iter_references()
        ]
        lists = lists or [Constant([])]
        if group := operator.get_closest_mapped_task_group():
            members = frozenset(member.task_id for member in group.iter_tasks())
            name = str(group.group_id)
            return replace(task, for_each=ForEach(name, name, GroupItem(lists[0]), members))
        return replace(task, inputs={f"list {n}": Item(each) for n, each in enumerate(lists)})

    def count(self, task: TaskPlan) -> int | None:
        """Return the number of instances, if this is an operator that its factory mapped."""
        if task.id not in self._ids or not _is_mapped_by_factory(task):
            return None
        operator = self._dag.task_dict[task.id]
        info = replace(self._run.info, task_id=task.id, loop_pass=self._run.loop_pass)
        with as_task_process(Supervisor(self._run, info)), suppress(Exception):
            context = {"ti": task_instance(self._run, task, operator, info)}
            return math.prod(
                len(values.resolve(context) if isinstance(values, sdk.XComArg) else values)
                for expansion in _expansions(operator)
                for values in _lists_of(expansion)
            )
        return 1  # This instance meets the same error, and fails with it.

    def sensors_last(self, ids: Sequence[str]) -> list[str]:
        """Return the tasks in an order that runs what a sensor may wait for before the sensor."""
        tasks = self._run.plan.tasks
        sensors_above: dict[str, int] = {}
        for id in ids:
            above = max((sensors_above.get(other, 0) for other in tasks[id].upstream), default=0)
            is_sensor = id in self._ids and self._dag.task_dict[id]._is_sensor
            sensors_above[id] = above + is_sensor
        for id in ids:
            if sensors_above[id] and (tasks[id].loop or tasks[id].fused):
                return list(ids)  # The tasks of a loop or of a fused group must stay together.
        return sorted(ids, key=sensors_above.__getitem__)


def _is_mapped_by_factory(task: TaskPlan) -> bool:
    return isinstance(task.body, OperatorBody) and task.body.mapped_by_factory


def _expansions(operator: Any) -> list[Any]:
    """Return what `expand()` was given, for the operator and for each group around it."""
    own = [operator._get_specified_expand_input()] if operator.is_mapped else []
    return [*own, *(group._expand_input for group in operator.iter_mapped_task_groups())]


def _lists_of(expansion: Any) -> list[Any]:
    is_one_list = isinstance(expansion, ListOfDictsExpandInput)
    return [expansion.value] if is_one_list else list(expansion.value.values())
