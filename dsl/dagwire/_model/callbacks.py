"""Finds out whether a callback takes dagwire's Context or Airflow's.

Only its class and its annotation count. A callback that has neither gets dagwire's Context, which
also answers to the keys of Airflow's.
"""

from __future__ import annotations

import inspect
import sys

from dagwire._model.signature import underlying
from dagwire_generated.fields import TASK_FIELDS

CALLBACKS = tuple(name for name in TASK_FIELDS if name.endswith("_callback"))
"""The names of the task options that take callbacks."""

_MAPPINGS = ("dict", "Dict", "Mapping", "MutableMapping")


def is_for_dagwire(callback: object) -> bool:
    """Return whether the callback's parameter is annotated with dagwire's Context."""
    return _package_of_annotation(callback) == "dagwire"


def is_for_airflow(callback: object) -> bool:
    """Return whether the callback is a notifier, or is annotated with Airflow's context."""
    if any(_package_of(base) == "airflow" for base in type(callback).__mro__):
        return True  # A notifier.
    return _package_of_annotation(callback) in ("airflow", *_MAPPINGS)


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
