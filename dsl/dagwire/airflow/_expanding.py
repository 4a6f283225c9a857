"""Turns an operator that `f.expand.operator` gave items to into Airflow's mapped operator."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
from airflow import sdk
from airflow.sdk.bases.decorator import DecoratedOperator, _TaskDecorator
from airflow.sdk.definitions._internal.expandinput import (
    DictOfListsExpandInput,
    ListOfDictsExpandInput,
)

from dagwire._model.inputs import Collection, Constant, Input, Part, Result
from dagwire._problems import DagError, Problem
from dagwire._sites import caller
from dagwire._values.jsonb import with_stand_ins
from dagwire._values.notes import without_notes
from dagwire.airflow._settings import apply_settings, setting_of
from dagwire.airflow._stage import Stage, StagedOperator
from dagwire.airflow._wired import (
    FactoryParameter,
    WiredInput,
    WiredItem,
    inputs_in,
    with_items_replaced,
)

if TYPE_CHECKING:
    from dagwire._model.defs import GroupDef
    from dagwire._model.plan import TaskPlan


class _FromItems:
    """Airflow's scheduler counts `value`, and the executor gives each instance its arguments."""

    def __init__(self, value: Any, arguments: dict[str, Any]) -> None:
        self.value, self.arguments = value, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.value, self.arguments)  # Airflow's class would copy only `value`.

    def resolve(self, context: Mapping[str, Any]) -> tuple[Mapping[str, Any], set[int]]:
        values: list[Any] = []

        def fill(held: Any) -> Any:
            if not isinstance(held, WiredInput):
                return held
            values.append(held.resolve(context))
            return values[-1]

        # The ids tell Airflow which values are data, and so must not be rendered as templates.
        return with_items_replaced(self.arguments, fill), set(map(id, values))


class ExpandOverLists(_FromItems, DictOfListsExpandInput):
    """The arguments of Airflow's `expand()`: one list for each parameter."""


class _ExpandOverRecords(_FromItems, ListOfDictsExpandInput):
    """The argument of Airflow's `expand_kwargs()`: one list of dicts."""


def mapped_version(
    first_stage: Stage, stage: Stage, group: GroupDef | None, parameters: list[FactoryParameter]
) -> Any:
    """Make on `stage` a mapped copy of the one operator that the factory made on `first_stage`."""
    pattern = first_stage.joined[0] if len(first_stage.joined) == 1 else None
    if (
        pattern is None
        or pattern.arguments is None
        or first_stage.mirror(group).children.keys() != {pattern.operator.task_id}
    ):
        message = "to be mapped, the factory must make exactly one operator, and not expand it"
        fix = "for several tasks to an item, use for_each(...)"
        raise DagError([Problem(message, caller().argument("factory", 0), fix=fix)])
    settings = _set_after_construction(pattern)
    with_inputs = [name for name, value in settings.items() if inputs_in(value, parameters)]
    if lost := [*pattern.changed_attributes(), *with_inputs]:
        message = (
            f"the factory changes {lost[0]} after it made the operator, "
            "but Airflow makes each instance from the constructor's arguments"
        )
        fix = "give the final value to the constructor"
        raise DagError([Problem(message, pattern.made_at, fix=fix)])
    for parameter in parameters:
        parameter.is_open = False
    first_stage.pass_changes_to(stage)
    stage.call(group, _expand, pattern, parameters)
    (staged,) = stage.joined
    staged.made_at, staged.written = pattern.made_at, pattern.written
    apply_settings(staged.operator, settings)
    for role in ("is_setup", "is_teardown", "on_failure_fail_dagrun"):
        if getattr(pattern.operator, role):
            setattr(staged.operator, role, True)
    return staged.operator


def _expand(pattern: StagedOperator, parameters: list[FactoryParameter]) -> None:
    # Airflow adds these by itself, to the mapped operator or to each instance's.
    given = {**pattern.stage.default_args, "dag": pattern.stage}
    operator, arguments = pattern.operator, dict(pattern.arguments or {})
    arguments = {k: v for k, v in arguments.items() if k not in given or v is not given[k]}
    arguments.pop("task_group", None)
    if params := arguments.get("params"):
        arguments["params"] = {name: params.get_param(name).value for name in params}

    def take_mapped(given: dict[str, Any]) -> ExpandOverLists:
        """Move the arguments that hold an item out of `given`."""
        names = [
            name
            for name, value in given.items()
            if any(isinstance(wired, WiredItem) for wired in inputs_in(value, parameters))
        ]
        return ExpandOverLists({}, {name: given.pop(name) for name in names})

    # Airflow lays mapped params over the others, when it makes each instance's operator.
    of_items = {} if pattern.wired_params is None else {"params": pattern.wired_params}
    if not isinstance(operator, DecoratedOperator):
        mapped = take_mapped(arguments)
        mapped.arguments |= of_items
        type(operator).partial(**arguments)._expand(mapped, strict=False)
        return
    function = arguments.pop("python_callable")
    declared = inspect.signature(function).parameters.values()
    names = [each.name for each in declared if each.kind is each.POSITIONAL_OR_KEYWORD]
    if len(positional := arguments.pop("op_args", ())) > len(names):
        raise TypeError("Airflow gives a mapped @task its arguments by name, so *args gets none")
    named = dict(zip(names, positional, strict=False))
    named |= arguments.pop("op_kwargs", {})
    mapped = take_mapped(named)
    if misplaced := take_mapped(arguments).arguments | of_items:
        raise TypeError(f"a @task can be mapped over its own arguments only, not {[*misplaced]}")
    decorator: Any = _TaskDecorator(
        function=function,
        operator_class=type(operator),
        multiple_outputs=arguments.pop("multiple_outputs", False),
        kwargs=arguments | {"op_kwargs": named},
    )
    decorator._expand(mapped, strict=False)


def _set_after_construction(pattern: StagedOperator) -> dict[str, Any]:
    """Return the options that the factory set as attributes, such as `operator.doc_md = ...`."""
    fresh = pattern.made_again(pattern.stage.default_args)
    settings = {name: setting_of(pattern.operator, name, None) for name in pattern.written}
    return {name: v for name, v in settings.items() if v != setting_of(fresh, name, None)}


def counted(source: Input, dag: sdk.DAG) -> Any:
    """Return what Airflow's scheduler counts to learn how many instances a list gives."""
    if isinstance(source, Result):
        return dag.task_dict[source.task_id].output
    # A part with no steps only checks the result's type.
    if isinstance(source, Part) and not source.steps:
        return counted(source.source, dag)
    if isinstance(source, Collection):
        return [counted(item, dag) for item in source.items]
    return with_stand_ins(without_notes(source.value)) if isinstance(source, Constant) else None


def connected(expand_input: Any, task: TaskPlan, dag: sdk.DAG) -> Any:
    """Return a mapped operator's or group's `expand_input`, with the real upstreams in it."""
    if isinstance(expand_input, _FromItems):
        return _over_items(expand_input.arguments, task, dag)

    def real(value: Any) -> Any:
        if isinstance(value, WiredInput):
            source = task.inputs[value._parameter.name]
            if isinstance(source, Collection):
                return [value[position] for position in range(len(source.items))]
            return counted(source, dag)
        if isinstance(value, sdk.XComArg) and hasattr(value, "arg"):  # From `.map()`.
            return attrs.evolve(value, arg=real(value.arg))  # type: ignore[misc]
        if isinstance(value, sdk.XComArg) and hasattr(value, "args"):  # `.zip()`, `.concat()`.
            return attrs.evolve(value, args=[*map(real, value.args)])  # type: ignore[misc]
        return value

    lists = expand_input.value
    lists = {k: real(v) for k, v in lists.items()} if isinstance(lists, dict) else real(lists)
    return type(expand_input)(lists)


def expanded_inputs(expand_input: Any) -> list[WiredInput]:
    """Return the inputs whose length decides how many instances Airflow's own `expand()` makes."""
    lists = expand_input.value
    pending, found = list(lists.values()) if isinstance(lists, dict) else [lists], []
    for value in pending:
        if isinstance(value, WiredInput):
            found.append(value)
        elif isinstance(value, sdk.XComArg):
            pending += [value.arg] if hasattr(value, "arg") else getattr(value, "args", [])
    return found


def _over_items(arguments: dict[str, Any], task: TaskPlan, dag: sdk.DAG) -> _FromItems:
    lists = {name: counted(item.source, dag) for name, item in task.items.items()}
    takers = {
        value._parameter.name: name
        for name, value in arguments.items()
        if isinstance(value, WiredItem) and not value._steps
    }
    if takers.keys() == lists.keys() and len(takers) == len(arguments):
        return ExpandOverLists({takers[name]: lists[name] for name in lists}, arguments)
    (first, *others) = lists.values()
    if not others and (isinstance(first, sdk.XComArg) or all(type(i) is dict for i in first)):
        return _ExpandOverRecords(first, arguments)
    return ExpandOverLists(lists, arguments)
