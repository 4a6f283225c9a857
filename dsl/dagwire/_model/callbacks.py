"""Tells a callback that takes dagwire's Context from one that takes Airflow's."""

from __future__ import annotations

import dis
import inspect
import sys
from types import FunctionType

from dagwire._model.signature import underlying
from dagwire_generated.fields import TASK_FIELDS

CALLBACKS = tuple(name for name in TASK_FIELDS if name.endswith("_callback"))
"""The names of the task options that take callbacks."""

_MAPPINGS = ("dict", "Dict", "Mapping", "MutableMapping")


def is_for_dagwire(callback: object) -> bool:
    """Return whether the callback's parameter is annotated with dagwire's Context."""
    return _package_of_annotation(callback) == "dagwire"


def is_for_airflow(callback: object) -> bool:
    """Return whether the callback is written for Airflow's context, which is a dict."""
    if any(_package_of(base) == "airflow" for base in type(callback).__mro__):
        return True  # A notifier.
    if package := _package_of_annotation(callback):
        return package in ("airflow", *_MAPPINGS)
    return _uses_like_airflow(callback)


def misplaced_callback(name: str) -> str:
    """Return the message for a callback of dagwire's in a place where Airflow would call it."""
    return (
        f"Airflow would give its own context to this {name}, which takes dagwire's Context; "
        f"write {name}= on Builder.Task or f.override"
    )


def _package_of(value: object) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _parameter(callback: object) -> inspect.Parameter | None:
    try:
        parameters = inspect.signature(callback).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):  # Many built-in functions have no signature.
        return None
    return next(iter(parameters), None)


def _package_of_annotation(callback: object) -> str | None:
    """Return the package of an annotated `Context`, or the name of an annotated mapping type."""
    parameter = _parameter(callback)
    if parameter is None:
        return None
    annotation = parameter.annotation
    text = annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    name = text.partition("[")[0]
    if name in _MAPPINGS:
        return name
    if isinstance(annotation, str):
        annotation = sys.modules.get(underlying(callback).__module__)
        for part in name.split("."):
            annotation = getattr(annotation, part, None)
    return _package_of(annotation) if getattr(annotation, "__name__", "") == "Context" else None


def _uses_like_airflow(callback: object) -> bool:
    """Return whether an unannotated function reads keys, or hands on a parameter named `context`.

    `context` is the name in Airflow's manual, and what a helper does with it cannot be seen here.
    """
    function, parameter = underlying(callback), _parameter(callback)
    if not isinstance(function, FunctionType) or parameter is None:
        return False
    steps = list(dis.get_instructions(function))
    if any(step.opname.startswith("STORE") and step.argval == parameter.name for step in steps):
        return False  # The name holds something else by then.
    attributes, is_handed_on = set(), False
    for load, use, after in zip(steps, steps[1:], steps[2:] + steps[:1], strict=False):
        # Newer Pythons load two names in one instruction, and the last one is used first.
        loaded = load.argval[-1] if isinstance(load.argval, tuple) and load.argval else load.argval
        if not load.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) or loaded != parameter.name:
            continue
        if use.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.add(use.argval)
        elif after.opname == "BINARY_SUBSCR" or after.argrepr == "[]":
            attributes.add("get")
        else:
            is_handed_on = True
    is_unannotated = parameter.annotation is parameter.empty
    could_be_either = is_unannotated and is_handed_on and not attributes
    return "get" in attributes or (could_be_either and parameter.name == "context")
