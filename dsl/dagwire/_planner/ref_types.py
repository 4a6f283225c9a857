"""Turns each kind of reference into an input, with the type that its value has."""

from __future__ import annotations

from collections import abc
from typing import Any, NamedTuple, Union

from msgspec import UNSET
from msgspec.structs import replace

from dagwire._model import refs
from dagwire._model.defs import TaskDef
from dagwire._model.inputs import Constant, Equals, Input, Part, Result, Variable
from dagwire._model.operator import OperatorBody
from dagwire._planner.draft import Draft
from dagwire._problems import Problem, Remark, report
from dagwire._sites import Site
from dagwire._values.codec import UnsupportedTypeError, ValueMismatchError, codec_for
from dagwire._values.parts import NoSuchPartError, part_type
from dagwire._values.types import class_of, is_anything, type_name

NOTHING = Constant(None)
"""In place of an input whose mistake has been reported."""


class Typed(NamedTuple):
    """An input, and the type of its value."""

    source: Input
    type: Any


SPOILED = Typed(NOTHING, Any)


def list_of(element: Any) -> Any:
    """Return the type `list[element]`."""
    return list.__class_getitem__(element)


def is_list(kind: Any) -> bool:
    """Return whether a value of this type can be mapped over."""
    return class_of(kind) in (list, tuple, abc.Sequence)


def union_of(kinds: list[Any]) -> Any:
    """Return the type that holds all of `kinds`, or Any if no edge can carry that."""
    try:
        kind = Union[tuple(kinds)] if kinds else Any  # noqa: UP007
        codec_for(kind)
    except UnsupportedTypeError:
        return Any
    return kind


def typed_result(draft: Draft, task: TaskDef, reader: str, needer: str, site: Site) -> Typed:
    """Return a task's result as the task or group `reader` gets it. Messages say `needer`."""
    plan = draft.plan_of(task, reader, site)
    if plan is None:
        return SPOILED
    if plan.options.get("do_xcom_push") is False:
        remark = Remark("do_xcom_push=False is written", plan.option_sites.get("do_xcom_push"))
        message = f"{plan.id!r} has do_xcom_push=False, so it has no result for {needer}"
        report(Problem(message, site, (remark,), "drop the option, or order with after()"))
    expansions = draft.expansions
    returns, select = expansions.result_type(task), expansions.selector(plan.id, reader)
    mapped = task.is_mapped or select == "all_items"
    source = Result(plan.id, mapped, isinstance(task.body, OperatorBody), select)
    source = replace(source, hides_changes=not source.foreign and _hides_changes(task))
    return Typed(source, list_of(returns) if mapped else returns)


def typed_part(ref: refs.PartRef, whole: Typed) -> Typed:
    """Return the part of `whole` that a `get(...)` picks, or report that it has no such part."""
    if whole is SPOILED:
        return whole
    kind = whole.type
    try:
        if is_anything(kind) and any(step.is_attribute for step in ref._steps):
            fix = "index it with [...], or declare a type for it"
            raise NoSuchPartError("a value declared Any is plain JSON, with no fields", fix)
        for step in ref._steps:
            kind = part_type(kind, step.key, is_attribute=step.is_attribute)
        codec_for(kind)
    except NoSuchPartError as error:
        report(Problem(str(error), ref._site.argument(position=0), fix=error.fix))
        return SPOILED
    except (UnsupportedTypeError, NameError) as error:
        report(Problem(f"{ref._label()} cannot cross an edge: {error}", ref._site))
        return SPOILED
    return Typed(Part(whole.source, whole.type, ref._steps, kind), kind)


def typed_equals(ref: refs.EqualsRef, left: Typed) -> Typed:
    """Return the comparison of `left` with the literal of an `equals(...)`."""
    site = ref._site.argument(position=0)
    if left is SPOILED:
        return left
    if isinstance(ref._other, refs.Ref):
        report(Problem("equals() takes a literal", site, fix="compare two results in a task"))
        return SPOILED
    try:
        return Typed(Equals(left.source, left.type, codec_for(left.type).encode(ref._other)), bool)
    except ValueMismatchError as error:
        report(Problem(f"{ref._source._label()} can never equal this: {error}", site))
        return SPOILED


def typed_variable(ref: refs.VariableRef) -> Typed:
    """Return a `variable(...)`, or report a type or a default that does not fit."""
    kind = Union[ref._type, None] if ref._default is None else ref._type  # noqa: UP007
    try:
        codec = codec_for(kind)
        if codec.needs_store:
            raise UnsupportedTypeError("a table, an array or a File can only come from a task")
        default = UNSET if ref._default is UNSET else codec.encode_with_classes(ref._default)
    except UnsupportedTypeError as error:
        report(Problem(f"{ref._label()} cannot be read as {type_name(kind)}: {error}", ref._site))
        return SPOILED
    except ValueMismatchError as error:
        message = f"the default of {ref._label()} does not fit: {error}"
        fix = "give the Variable's type as the second argument"
        report(Problem(message, ref._site.argument("default"), fix=fix))
        return SPOILED
    return Typed(Variable(ref._key, kind, default), kind)


def _hides_changes(task: TaskDef) -> bool:
    try:
        return codec_for(task.body.signature.returns).traits.hides_changes
    except UnsupportedTypeError:  # The task's signature reports it.
        return True
