"""Reads the arguments of a Dag and of its operators that Airflow's serialized form leaves out."""

from __future__ import annotations

import inspect
import json
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import cache
from pathlib import PurePath
from typing import Any

from airflow import sdk

from dagwire.airflow._feeding import MACRO
from dagwire_codegen.dag_files.results import THE_DAG

_FOR_TEMPLATES = (
    *("template_searchpath", "user_defined_filters"),
    "jinja_environment_kwargs",
)


def unstored_arguments(dag: sdk.DAG) -> dict[str, dict[str, Any]]:
    """Return the plain arguments of each operator by task id, and the Dag's under `THE_DAG`.

    Defaults are left out.
    """
    found = {THE_DAG: _for_templates(dag)}
    for task in dag.tasks:
        # A mapped operator has none here, because Airflow stores all of its arguments.
        given = getattr(task, "_BaseOperator__init_kwargs", {})
        defaults, own = _defaults(task.operator_class), found.setdefault(task.task_id, {})
        for name in given.keys() & defaults.keys() - set(task.template_fields):
            with suppress(TypeError, ValueError):  # A function or a client cannot be compared.
                text = json.dumps(given[name], default=_plain)
                if given[name] != defaults[name]:
                    own[name] = json.loads(text)
    return found


def _for_templates(dag: sdk.DAG) -> dict[str, Any]:
    """Return what the Dag gives to its templates."""
    given = {name: getattr(dag, name) for name in _FOR_TEMPLATES}
    macros = dag.user_defined_macros or {}
    given["user_defined_macros"] = {name: macros[name] for name in macros if name != MACRO}
    given = {name: value for name, value in given.items() if value}
    if dag.template_undefined.__name__ != "StrictUndefined":
        given["template_undefined"] = dag.template_undefined
    found = {}
    for name, value in given.items():
        with suppress(TypeError, ValueError):  # Its keys are not text, or it holds itself.
            found[name] = json.loads(json.dumps(value, default=_plain_or_named))
    return found


def _plain_or_named(value: object) -> object:
    try:
        return _plain(value)
    except TypeError:
        name = getattr(value, "__name__", None)
        return f"<{name if isinstance(name, str) else type(value).__name__}>"


@cache
def _defaults(cls: Any) -> dict[str, object]:
    """Return the parameters that a class adds to BaseOperator's, each with its default."""
    common = inspect.signature(sdk.BaseOperator.__init__).parameters
    return {
        name: parameter.default
        for base in reversed(cls.__mro__)
        for name, parameter in inspect.signature(base.__init__).parameters.items()
        if name not in common
    }


def _plain(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, date | time | PurePath):
        return str(value)
    raise TypeError(type(value).__name__)
