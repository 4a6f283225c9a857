"""What a factory gets in place of an input: an `XComArg` that the executor fills in."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from airflow import sdk
from airflow.sdk.definitions._internal.node import DAGNode
from airflow.sdk.definitions.xcom_arg import PlainXComArg

from dagwire._model.defs import TaskDef
from dagwire._model.inputs import RESULT_KEY, PathStep
from dagwire._model.operator import OperatorBody
from dagwire._model.refs import UNKNOWN, Placeholder, TaskRef, Uncopied
from dagwire._problems import DagError, Problem
from dagwire._sites import caller
from dagwire.airflow._feeding import MACRO, input_value


class FactoryParameter(Uncopied):
    """One parameter of a factory, and what is wired to it."""

    def __init__(self, name: str, value: object, stage: sdk.DAG, code: CodeType | None) -> None:
        self.name, self.value, self.code = name, value, code
        whole = value._task if isinstance(value, TaskRef) and value is not UNKNOWN else value
        self.task = whole if isinstance(whole, TaskDef) else None
        """The task whose whole result this is, if it is one."""
        self.dag_id: str | None = None
        """The Dag's id, if both it and that task's id are settled."""
        self.is_open = True
        """Whether the factory is still running."""
        self.texts: dict[str, WiredInput] = {}
        """The templates that it has been turned into, by `str()` or an f-string."""
        self.stand_in = sdk.BaseOperator(task_id="input", _airflow_from_mapped=True)
        """The upstream that Airflow draws this input's edges from, so that they can be read."""
        vars(self.stand_in).update(_dag=stage, task_id=self.task.id if self.task else f"<{name}>")


class WiredInput(Uncopied, sdk.XComArg):
    """An input, or a part of it. It sits in a template field until Airflow renders that."""

    _parameter: FactoryParameter
    _steps: tuple[PathStep, ...]

    def __init__(self, parameter: FactoryParameter, steps: tuple[PathStep, ...] = ()) -> None:
        self._parameter, self._steps = parameter, steps

    def iter_references(self) -> Iterator[tuple[Any, str]]:
        # Once the factory has returned, the plan holds the edges.
        if self._parameter.is_open:
            yield self._parameter.stand_in, str(self._steps[0].key) if self._steps else RESULT_KEY

    def resolve(self, context: Mapping[str, Any]) -> Any:
        """Return the value. Airflow calls this in place of rendering, so it is no template."""
        return input_value(context, self._parameter.name, self._steps)

    def __getitem__(self, key: object) -> WiredInput:
        if not isinstance(key, str | int):
            raise TypeError(f"an input can be indexed by text or a number, not {key!r}")
        return type(self)(self._parameter, (*self._steps, PathStep(key, False)))

    def __iter__(self) -> Iterator[object]:
        raise TypeError(f"{self._parameter.name!r} has no value yet, so it cannot be looped over")

    def __bool__(self) -> bool:
        self._refuse_in_factory("tested with `if`")
        return True

    def __eq__(self, other: object) -> bool:
        self._refuse_in_factory("compared")
        return self is other

    def __ne__(self, other: object) -> bool:
        self._refuse_in_factory("compared")
        return self is not other

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<{self._parameter.name}{''.join(map(str, self._steps))}, wired by dagwire>"

    def __str__(self) -> str:
        """Return a template that gives the value, as Airflow's own XComArg does."""
        text = self._template()
        self._parameter.texts[text] = self
        return text

    def _template(self) -> str:
        steps = "".join(f", ({step.key!r}, {step.is_attribute})" for step in self._steps)
        return f"{{{{ {MACRO}(ti, {self._parameter.name!r}{steps}) }}}}"

    def _refuse_in_factory(self, attempt: str) -> None:
        """Refuse a factory's test of the input, whose answer would always be the same.

        An operator's constructor may test it.
        """
        if sys._getframe(2).f_code is self._parameter.code:
            message = f"{self._parameter.name!r} has no value yet, so it cannot be {attempt} here"
            fix = "compute the value in a task, or branch with f.when(...)"
            raise DagError([Problem(message, caller(), fix=fix)])


class WiredValue(WiredInput, PlainXComArg):  # type: ignore[misc]  # Ours is hashable.
    """An input that is the same for every instance of the task."""

    def __init__(self, parameter: FactoryParameter, steps: tuple[PathStep, ...] = ()) -> None:
        super().__init__(parameter, steps)
        self.operator = parameter.stand_in
        self.key = str(steps[0].key) if steps else RESULT_KEY

    def _serialize(self) -> dict[str, Any]:
        task = self._parameter.task
        return {"task_id": task.id if task else self.operator.task_id, "key": self.key}

    def _template(self) -> str:
        task, dag_id = self._parameter.task, self._parameter.dag_id
        if task is None or dag_id is None or len(self._steps) > 1 or not _is_pulled_plainly(task):
            return super()._template()
        place = f"task_ids='{task.id}', dag_id='{dag_id}', key={self.key!r}"
        return f"{{{{ task_instance.xcom_pull({place}) }}}}"


def _is_pulled_plainly(task: TaskDef) -> bool:
    """Return whether a bare `xcom_pull` gives the task's result. Others need the executor."""
    group = task.parent
    while group is not None and group._expansion is None:
        group = group.parent
    return group is None and isinstance(task.body, OperatorBody) and not task.is_mapped


class WiredItem(WiredInput):
    """One item of `each(...)`. Its attributes are the item's fields."""

    def __getattr__(self, name: str) -> WiredItem:
        if name.startswith("_") or name == "template_fields":
            raise AttributeError(name)
        return WiredItem(self._parameter, (*self._steps, PathStep(name, True)))


# These are methods of an XComArg, and also likely names for a record's fields.
for _name in ("map", "zip", "concat"):
    setattr(WiredItem, _name, property(lambda item, name=_name: item.__getattr__(name)))  # type: ignore[misc]

_NOT_DATA = (type, ModuleType, FunctionType, MethodType, DAGNode, sdk.DAG, Uncopied)


def contents(value: object) -> Iterator[str | WiredInput | Placeholder]:
    """Yield each text, input and reference inside `value`, through containers and objects."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, str | WiredInput | Placeholder):
            yield value
        elif id(value) not in seen and not isinstance(value, _NOT_DATA):
            seen.add(id(value))
            if isinstance(value, dict | list | tuple | set):
                pending.extend([*value, *value.values()] if isinstance(value, dict) else value)
            else:
                pending.extend(getattr(value, "__dict__", {}).values())
                # Airflow's attrs classes keep their fields in slots.
                fields = getattr(type(value), "__attrs_attrs__", ())
                pending.extend(getattr(value, field.name, None) for field in fields)


def inputs_in(value: object, parameters: list[FactoryParameter]) -> list[WiredInput]:
    """Return the inputs inside `value`, including those that were put into text."""
    found = []
    for held in contents(value) if parameters else ():
        if isinstance(held, WiredInput):
            found.append(held)
        elif isinstance(held, str):
            found += [wired for s in parameters for text, wired in s.texts.items() if text in held]
    return found


def with_items_replaced(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Return a copy of nested lists, tuples and dicts, with `replace` applied to the rest."""
    if type(value) is dict:
        return {key: with_items_replaced(item, replace) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_items_replaced(item, replace) for item in value)
    return replace(value)
