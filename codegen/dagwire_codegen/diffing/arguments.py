"""What a task's function is called with, in terms that a `@task` and a dagwire task share."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import UNSET

from dagwire._execution.secrets import is_sensitive
from dagwire._model.inputs import (
    Collection,
    Constant,
    Equals,
    GroupItem,
    Input,
    Item,
    LoopState,
    Params,
    Part,
    Result,
    Variable,
)
from dagwire._model.plan import TaskPlan
from dagwire._serialization.encoding import Json
from dagwire._values.codec import ValueMismatchError, codec_for, to_json
from dagwire._values.notes import without_notes

_PULL = re.compile(r"\{\{ task_instance\.xcom_pull\(task_ids='([^']+)',.* key='return_value'\) }}")
# A template, or the `repr` that Airflow stores for an object.
_NOT_A_LITERAL = re.compile(r"\{\{|\{%|XComArg|MappedArgument|DagParam|<\w.* object|\*\*\*")


class Call(NamedTuple):
    """The arguments of one task."""

    is_wired: bool
    """True for a dagwire task."""
    arguments: Json
    """By name. A `@task`'s positional ones are named `1`, `2` and so on."""
    plain: list[str]
    """The arguments that both kinds of task describe alike: JSON literals, and whole results."""
    parameters: list[str]
    """In order. Only a dagwire task's are known."""
    details: Json
    """What only counts between two stock tasks."""


def wired_call(task: TaskPlan) -> Call:
    """Describe a dagwire task's call. A parameter that is left out has its default."""
    arguments, plain = {}, []
    parameters = {} if task.added or task.fusion else task.body.signature.data
    for name, parameter in parameters.items():
        source = task.inputs.get(name)
        with suppress(ValueMismatchError):
            if source is None and isinstance(parameter.default, str | int | float | None):
                source = Constant(to_json(parameter.default))
            if source is not None:
                value = arguments[name] = described(source)
                is_literal = isinstance(source, Constant)
                if isinstance(source, Result) or (
                    is_literal and codec_for(parameter.type).decode(value) == value
                ):
                    plain.append(name)
    return Call(True, arguments, plain, list(parameters), {})


def stock_call(fields: Json) -> Call:
    """Describe the call of a `@task` or a `PythonOperator`, from its serialized fields."""
    positional, named = fields.get("op_args") or [], fields.get("op_kwargs") or {}
    # Airflow stores text in place of arguments that are too long.
    given = dict(enumerate(positional, 1)) if isinstance(positional, list) else {"*": positional}
    given |= named if isinstance(named, dict) else {"**": named}
    arguments = {}
    for name, value in given.items():
        pull = _PULL.fullmatch(value) if isinstance(value, str) else None
        arguments[str(name)] = f"result of {pull[1]}" if pull else value
    plain = [name for name, value in arguments.items() if not _NOT_A_LITERAL.search(str(value))]
    details = {
        "function": fields.get("python_callable_name", "").rpartition(".")[2],
        "multiple_outputs": fields.get("multiple_outputs", False),
    }
    return Call(False, arguments, plain, [], details)


def comparable(old: Call, new: Call) -> tuple[Json, Json]:
    """Return the parts of two calls that can be compared, by the words for each in a report."""
    # Two dagwire tasks are compared by their wiring instead, which gives more detail.
    if old.is_wired and new.is_wired:
        return {}, {}
    if not (old.is_wired or new.is_wired):
        return labelled(old.arguments) | old.details, labelled(new.arguments) | new.details
    names = {str(n): name for n, name in enumerate(old.parameters or new.parameters, 1)}
    before, after = (
        {names.get(name, name): call.arguments[name] for name in call.plain} for call in (old, new)
    )
    shared = before.keys() & after.keys()
    return labelled({n: before[n] for n in shared}), labelled({n: after[n] for n in shared})


def labelled(arguments: Json) -> Json:
    """Return the arguments under the words for each in a report."""
    return {f"argument {name}": value for name, value in arguments.items()}


def described(source: Input) -> Any:
    """Return an input as a report shows it: a literal as itself, and any other in words."""
    match source:
        case Constant():
            return without_notes(source.value)
        case Result():
            return f"result of {source.task_id}"
        case Part():
            whole = described(source.source)
            return f"{whole}{''.join(map(str, source.steps))}" if source.steps else whole
        case Collection():
            items = list(map(described, source.items))
            return items if source.keys is None else dict(zip(source.keys, items, strict=True))
        case Equals():
            return f"{described(source.source)} == {without_notes(source.other)!r}"
        case Variable():
            is_shown = source.default is not UNSET and not is_sensitive(source.key)
            return f"Variable {source.key}" + f", or {without_notes(source.default)!r}" * is_shown
        case LoopState():
            return {"first": described(source.start), "then": described(source.previous)}
        case Params():
            return "params"
        case Item() | GroupItem():
            return "each item"
        case _:
            return type(source).__name__
