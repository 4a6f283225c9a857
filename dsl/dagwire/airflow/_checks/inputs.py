"""Checks the results that are passed to an operator against its constructor's annotations."""

from __future__ import annotations

import inspect
from collections import abc
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, get_args

from airflow import sdk
from airflow.sdk.definitions.xcom_arg import PlainXComArg

from dagwire._model import inputs
from dagwire._model.operator import OperatorBody
from dagwire._problems import Problem
from dagwire._values.types import class_of, members, type_name
from dagwire.airflow._checks.annotations import annotation_of, constructor_annotation
from dagwire.airflow._checks.fields import arguments_of
from dagwire.airflow._checks.json_shapes import json_class, misfit
from dagwire.airflow._checks.places import argument_place
from dagwire.airflow._checks.templates import SitesOf
from dagwire.airflow._wired import WiredInput

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan

_FOR_A_PROCESS = ("env", "env_vars", "cmds", "arguments", "command")
"""The usual names for a process's environment and arguments, in which only text works."""


def input_problems(
    tasks: Iterable[Any], plans: Mapping[str, TaskPlan], calls: SitesOf
) -> Iterator[Problem]:
    """Yield each input that the operator's annotation rules out.

    dagwire holds its own tasks to their types, so there it is an error. For a stock `@task` it is a
    warning: nothing makes that return what it declares. So is a wrong item in a list or dict of the
    right kind: many operators declare `dict[str, str]`, and pass on any JSON.
    """
    for task in tasks:
        cls: Any = task.operator_class if task.is_mapped else type(task)
        plan = plans.get(task.task_id)
        for field, value in arguments_of(task):
            if field not in task.template_fields:
                continue
            for given, path in _inputs_in(value, ()):
                is_wired = isinstance(given, WiredInput)
                sent = _wired_type(given, plan, plans) if is_wired else _returned_type(given)
                wanted = _at(constructor_annotation(cls, field), path)
                if misfit(sent, wanted, as_json=is_wired):
                    site = argument_place(calls(task)[0], field)
                    message = _message(cls, field, path, wanted, given, sent)
                    is_whole = not path and misfit(sent, wanted, as_json=is_wired, levels=1)
                    is_sure = is_wired and (is_whole or field in _FOR_A_PROCESS)
                    yield Problem(message, site, fix=_fix(given, wanted), is_warning=not is_sure)


def _message(
    cls: type, field: str, path: tuple[type, ...], wanted: Any, given: Any, sent: Any
) -> str:
    is_wired = isinstance(given, WiredInput)
    source = (
        repr(given._parameter.name) if is_wired else f"the result of {given.operator.task_id!r}"
    )
    arrives = json_class(sent, is_wired)
    how = f", and arrives as {arrives.__name__}" if arrives and arrives != class_of(sent) else ""
    place = f"inside {field!r}" if path else f"for {field!r}"
    return (
        f"{cls.__name__} needs {type_name(wanted)} {place}, but {source} is {type_name(sent)}{how}"
    )


def _fix(given: Any, wanted: Any) -> str:
    name = given._parameter.name if isinstance(given, WiredInput) else "..."
    as_text = f'write f"{{{name}}}" to pass it as text, or ' * (str in members(wanted))
    return f"{as_text}convert it in the task that returns it"


def _inputs_in(value: Any, path: tuple[type, ...]) -> Iterator[tuple[Any, tuple[type, ...]]]:
    """Yield each input with the lists and dicts around it."""
    if isinstance(value, sdk.XComArg):
        yield value, path
    elif type(value) in (list, dict) and len(path) < 4:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _inputs_in(item, (*path, type(value)))


def _at(wanted: Any, path: tuple[type, ...]) -> Any:
    """Return the annotation of what is inside these containers."""
    for container in path:
        count = 2 if container is dict else 1
        options = [
            option
            for option in members(wanted)
            if not isinstance(cls := class_of(option), type)
            or cls is Any
            or (cls.__module__ in ("builtins", abc.__name__) and issubclass(container, cls))
        ]
        if len(options) != 1 or len(get_args(options[0])) != count:
            return Any
        wanted = get_args(options[0])[-1]
    return wanted


def _returned_type(given: Any) -> Any:
    task = getattr(given, "operator", None)
    if type(given) is not PlainXComArg or given.key != "return_value" or task is None:
        return Any
    # Other flavours of `@task`, such as `@task.bash`, do not store what the function returns.
    is_plain = getattr(task, "custom_operator_name", None) == "@task" and not task.is_mapped
    if not is_plain or task.get_closest_mapped_task_group():
        return Any
    return annotation_of(inspect.unwrap(task.python_callable), "return")


def _wired_type(given: WiredInput, plan: TaskPlan | None, plans: Mapping[str, TaskPlan]) -> Any:
    if plan is None or not isinstance(plan.body, OperatorBody):
        return Any
    if given._steps:
        part = plan.body.item_parts.get((given._parameter.name, given._steps))
        return part.type if part else Any
    return _type_of(plan.inputs.get(given._parameter.name), plans)


def _type_of(source: inputs.Input | None, plans: Mapping[str, TaskPlan]) -> Any:
    if isinstance(source, inputs.Part | inputs.Variable):
        return source.type
    if isinstance(source, inputs.Constant):
        return type(source.value) if isinstance(source.value, str | int | float) else Any
    if isinstance(source, inputs.Collection):
        return list if source.keys is None else dict
    if isinstance(source, inputs.Item | inputs.GroupItem):
        whole = _type_of(source.source, plans)
        return get_args(whole)[0] if class_of(whole) is list and get_args(whole) else Any
    if not isinstance(source, inputs.Result):
        return Any
    sender = plans[source.task_id]
    if source.key != inputs.RESULT_KEY or source.batched or sender.fusion or sender.added:
        return Any
    is_list = source.select == "all_items" or (source.mapped and source.select == "whole")
    if source.mapped and source.select != "whole":
        return Any
    return list.__class_getitem__(sender.result_type) if is_list else sender.result_type
