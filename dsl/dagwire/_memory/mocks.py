"""Puts mocks in place of tasks, and skips what a mocked branch operator would skip."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._model.body import Body
from dagwire._model.inputs import Constant, Item
from dagwire._model.operator import OperatorBody
from dagwire._model.option_values import as_list
from dagwire._model.signature import Parameter
from dagwire._planner.order import reachable

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan

_INDEX = "map index"


def mocks_by_task(
    plan: DagPlan, mocks: Mapping[str, object], others_run: bool = False
) -> dict[str, object]:
    """Return the mocks with one for each operator that needs none, or whose group has one.

    The id of a group that has no operator is left in, for `request_problems` to refuse.
    """
    found = dict(mocks)
    for task in plan.tasks.values():
        if isinstance(task.body, OperatorBody):
            ids = [task.id]
            group = task.group
            while group is not None:
                ids.append(group)
                found.pop(group, None)
                group = plan.groups[group].parent
            if mocked_id := next((id for id in ids if id in mocks), None):
                found[task.id] = mocks[mocked_id]
            elif task.body.does_nothing and not others_run:
                found[task.id] = None
    return found


def mocked(plan: DagPlan, task: TaskPlan, mock: object) -> TaskPlan:
    """Return the task with a mock in place of its body."""
    if not isinstance(task.body, OperatorBody):
        return replace(task, body=MockBody(task, mock))
    body = _OperatorMock(plan, task, mock)
    if not task.body.mapped_by_factory:
        return replace(task, body=body)
    count = len(mock) if isinstance(mock, list) else 1
    return replace(task, body=body, inputs={**task.inputs, _INDEX: Item(Constant([*range(count)]))})


class MockBody(Body):
    """Stands in for a task's body, and is held to the same signature."""

    def __init__(self, task: TaskPlan, mock: object) -> None:
        super().__init__(task.body.function, None, task.body.name)
        self.signature = task.body.signature
        self._mock = mock

    def bound(self) -> Callable[..., Any]:
        return self._call

    def _call(self, /, *positional: object, **named: object) -> object:
        mock, parameters = self._mock, self.signature.parameters
        if isinstance(mock, type) and issubclass(mock, BaseException):
            raise mock
        if isinstance(mock, BaseException):
            raise mock
        if not callable(mock):
            return mock
        values = {p.name: p.default for p in parameters if p.has_default} | named
        values.update(zip((p.name for p in parameters), positional, strict=False))
        takes = inspect.signature(mock).parameters.values()
        if any(p.kind is p.VAR_KEYWORD for p in takes):
            return mock(**{name: values[name] for name in self.signature.data})
        if all(p.name in values and p.kind is not p.POSITIONAL_ONLY for p in takes):
            return mock(**{p.name: values[p.name] for p in takes})
        everything = len(takes) == len(parameters)
        return mock(
            *(values[p.name] for p in (parameters if everything else self.signature.data.values()))
        )


class _OperatorMock(MockBody):
    """Stands in for an operator. If its factory mapped it, a list has each instance's result."""

    def __init__(self, plan: DagPlan, task: TaskPlan, mock: object) -> None:
        super().__init__(task, mock)
        assert isinstance(task.body, OperatorBody)
        self._plan, self._task = plan, task
        if not task.body.declares_result:
            self.signature = replace(self.signature, returns=Any)
        if task.body.mapped_by_factory:
            data = {**self.signature.data, _INDEX: Parameter(_INDEX, int)}
            self.signature = replace(self.signature, parameters=tuple(data.values()), data=data)

    def _call(self, /, *positional: object, **named: Any) -> object:
        index, mock = named.pop(_INDEX, None), self._mock
        mock = mock[index] if index is not None and isinstance(mock, list) else mock
        result = MockBody(self._task, mock)._call(*positional, **named)
        skipped_by(self._plan, self._task, result)  # A choice that does not exist fails the task.
        return result


def skipped_by(plan: DagPlan, task: TaskPlan, result: Any) -> list[str]:
    """Return the tasks that a branch or short-circuit operator skips, as Airflow's own do."""
    skips = task.body.skips if isinstance(task.body, OperatorBody) else None
    if skips is None:
        return []
    following = plan.downstream[task.id]
    if skips == "other_branches":
        # A task that also follows a chosen one is a join, and is left to its trigger rule.
        followed = reachable(_chosen(plan, task, result), plan.downstream)
        skipped = [id for id in following if id not in followed]
    elif result:
        return []
    else:
        skipped = following if skips == "next_tasks" else [*reachable(following, plan.downstream)]
    return [id for id in skipped if not plan.tasks[id].is_teardown]


def _chosen(plan: DagPlan, task: TaskPlan, result: Any) -> list[str]:
    chosen = []
    for id in result if isinstance(result, set) else as_list(result):
        if not isinstance(id, str) or (id not in plan.tasks and id not in plan.groups):
            raise ValueError(f"the branch {task.id!r} chose {id!r}, which is not a task or a group")
        chosen += [id] if id in plan.tasks else _tasks_in(plan, id)
    return chosen


def _tasks_in(plan: DagPlan, group_id: str) -> list[str]:
    inside = {group_id}
    inside.update(group.id for group in plan.groups.values() if group.parent in inside)
    return [task.id for task in plan.tasks.values() if task.group in inside]
