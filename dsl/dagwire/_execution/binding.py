"""Gives each of a body's parameters its value."""

from __future__ import annotations

import dataclasses
import logging
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._execution.display import ResolvedArguments
from dagwire._execution.errors import BindingError, MissingXComError
from dagwire._execution.inputs import Absent, Resolver
from dagwire._execution.services import Binding
from dagwire._model.inputs import Result
from dagwire._model.operator import OperatorBody
from dagwire._model.task_input import ArgName
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.notes import split_note, without_notes
from dagwire._values.types import admits_none, bare

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._model.inputs import Input
    from dagwire._model.plan import TaskPlan
    from dagwire._model.signature import Parameter


def call_site(task: TaskPlan, run: RunInfo) -> Sequence[Binding]:
    """Return the arguments of the task's call: those that Airflow sent, or else the wired ones."""
    return run.bindings or [Binding(name, source) for name, source in task.inputs.items()]


def folded(name: str) -> str:
    """Return the name in lower case and without underscores, for matching."""
    return name.replace("_", "").casefold()


def bind(
    task: TaskPlan, run: RunInfo, resolver: Resolver, resolved_arguments: ResolvedArguments | None
) -> dict[str, Any]:
    """Return decoded values by parameter name. A parameter that keeps its default is left out."""
    signature, arguments = task.body.signature, call_site(task, run)
    is_mapped_stub = run.map_index >= 0 and not (arguments or task.for_each)
    if is_mapped_stub and signature.data:
        raise BindingError(
            f"Airflow sends no arguments to a mapped stub, so {task.body.name}() cannot get its "
            "own; read them with client.get_xcom() and ctx.map_index, or map in a native Dag"
        )
    if (whole := signature.task_input) and (run.bindings or not (arguments or whole.has_default)):
        fetchers = {a.name: partial(resolver.resolve, a.source) for a in arguments}
        return {whole.name: _task_input(task, bare(whole.type), fetchers)}
    sources = _by_position(task, arguments) if run.bindings or not arguments else task.inputs
    values = {}
    for name, source in sources.items():
        parameter = signature.data[name]
        if run.bindings and isinstance(source, Result):  # Only this end of the edge has a type.
            source = replace(source, hides_changes=codec_for(parameter.type).traits.hides_changes)
        try:
            plain = resolver.resolve(source)
        except ValueMismatchError as error:
            raise error.about(_subject(task, name)) from None
        if resolved_arguments is not None:
            resolved_arguments.add(name, source, plain)
        if isinstance(task.body, OperatorBody):
            plain = without_notes(plain)
        if whole and isinstance(plain, dict) and not _is_instance(plain):
            plain = split_note(plain)[0]
            values[name] = _task_input(
                task, bare(whole.type), {k: partial(plain.get, k) for k in plain}
            )
        else:
            values.update(_decoded(task, name, parameter.type, parameter.has_default, plain))
    return values


def _is_instance(encoded: dict[str, Any]) -> bool:
    """Return whether this is a record that would change if it were made again from its fields."""
    return not split_note(encoded)[1].keys().isdisjoint(("built", "subclass"))


def _subject(task: TaskPlan, name: str) -> str:
    return f"task {task.id!r} cannot use its input for {name!r}"


def _decoded(task: TaskPlan, name: str, kind: Any, has_default: bool, plain: Any) -> dict[str, Any]:
    if isinstance(plain, Absent):
        # A task that dagwire added accepts None if the type that it passes on does.
        if admits_none(task.passes_on or kind):
            return {name: None}
        if has_default:
            return {}
        raise MissingXComError(
            f"task {task.id!r} needs {name!r} from upstream {plain.task_id!r}, which pushed no "
            "result; if that is expected, let the parameter be None"
        )
    try:
        return {name: codec_for(kind).decode(plain)}
    except ValueMismatchError as error:
        raise error.about(_subject(task, name)) from None


def _by_position(task: TaskPlan, arguments: Sequence[Binding]) -> dict[str, Input]:
    parameters: list[Parameter] = list(task.body.signature.data.values())
    ours, theirs = [p.name for p in parameters], [a.name for a in arguments]
    both = f"{task.body.name}() takes {ours}, and the call site passes {theirs}"
    if any(not parameter.has_default for parameter in parameters[len(arguments) :]):
        raise BindingError(f"too few arguments for task {task.id!r}: {both}")
    call_order = list(map(folded, theirs))
    for position, name in enumerate(map(folded, ours[: len(theirs)])):
        swapped = call_order[position] in map(folded, ours)
        if name != call_order[position] and (name in call_order or swapped):
            raise BindingError(
                f"task {task.id!r} binds by position, and its names are in another order: {both}; "
                "reorder the handler's parameters, or bind by name with a TaskInput"
            )
    if any(not argument.from_default for argument in arguments[len(parameters) :]):
        _warn(f"task {task.id!r} has no parameter for some arguments: {both}")
    return {name: argument.source for name, argument in zip(ours, arguments, strict=False)}


def _task_input(task: TaskPlan, cls: Any, given: Mapping[str, Callable[[], Any]]) -> Any:
    types = typing.get_type_hints(cls, include_extras=True)
    fields = [field for field in dataclasses.fields(cls) if field.init]
    wanted = {field.name: _arg_name(types[field.name]) or field.name for field in fields}
    _by_folded_name(task, wanted.values(), f"fields of {cls.__name__}")
    available = _by_folded_name(task, given, "arguments")
    values: dict[str, Any] = {}
    for field in fields:
        name, kind = field.name, types[field.name]
        has_default = (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
        match = available.get(folded(wanted[name]))
        if match is None and task.inputs:  # An upstream's own TaskInput has the field's name.
            match = available.get(folded(name))
        if match is not None:
            values.update(_decoded(task, name, kind, has_default, given[match]()))
            continue
        message = (
            f"nothing matches the field {name!r} of {cls.__name__} in task {task.id!r}: its "
            f"fields are {list(wanted.values())}, and the arguments are {list(given)}"
        )
        if not has_default and not admits_none(kind):
            raise BindingError(message)
        _warn(message)
        if not has_default:
            values[name] = None
    return cls(**values)


def _arg_name(annotation: Any) -> str | None:
    marks = getattr(annotation, "__metadata__", ())
    own = next((mark.name for mark in marks if isinstance(mark, ArgName)), None)
    if own or typing.get_origin(annotation) is not typing.Union:
        return own
    return next(filter(None, map(_arg_name, typing.get_args(annotation))), None)


def _by_folded_name(task: TaskPlan, names: Iterable[str], what: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        if folded(name) in found:
            raise BindingError(
                f"in task {task.id!r}, the {what} {found[folded(name)]!r} and {name!r} are the "
                "same name when case and underscores are ignored; rename one"
            )
        found[folded(name)] = name
    return found


def _warn(message: str) -> None:
    logging.getLogger("dagwire").warning(message)
