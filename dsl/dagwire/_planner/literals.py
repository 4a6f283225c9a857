"""Encodes a plain value that a wiring gives to a task."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec import json

from dagwire._model import refs
from dagwire._model.defs import TaskDef
from dagwire._model.inputs import Constant
from dagwire._planner.ref_types import NOTHING
from dagwire._problems import Problem, report
from dagwire._sites import Site
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.types import type_name


def plan_literal(value: object, wanted: Any, needs: Callable[[], str], site: Site) -> Constant:
    """Return the value encoded as `wanted`, or report "<needs>, but ..." if it does not fit."""
    try:
        plain = codec_for(wanted).encode_with_classes(value)
    except ValueMismatchError as error:
        report(_mismatch(value, error, needs())._replace(site=site))
        return NOTHING
    if refs.REPR_MARK.encode() in json.encode(plain):
        message = "a reference exists only at run time, so it cannot be put into text here"
        fix = "pass the reference itself, and make the text in the task"
        report(Problem(message, site, fix=fix))
        return NOTHING
    return Constant(plain)


def _mismatch(value: object, error: ValueMismatchError, needs: str) -> Problem:
    if _holds_ref(value):
        what = type(value).__name__
        if isinstance(value, dict | list | tuple | set):
            fix = "wrap it: gather([...]) or gather({...})"
            return Problem(f"a reference inside a plain {what} needs gather()", fix=fix)
        fix = "pass the references, and build it in a task"
        return Problem(f"a reference cannot go inside a {what} while wiring", fix=fix)
    if error.wrong_type and not error.steps:
        return Problem(f"{needs}, but got {type_name(type(value))}")
    fix = "pass plain data, and make anything else inside the task"
    return Problem(f"{needs}, but this literal does not fit: {error}", fix=fix)


def _holds_ref(literal: object) -> bool:
    pending, seen = [literal], set()
    while pending:
        value = pending.pop()
        if isinstance(value, refs.Ref | refs.Each | TaskDef):
            return True
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, dict):
                pending.extend(value.values())
            elif isinstance(value, list | tuple | set | frozenset):
                pending.extend(value)
            elif names := getattr(type(value), "__match_args__", ()):
                pending.extend(getattr(value, name, None) for name in names)
    return False
