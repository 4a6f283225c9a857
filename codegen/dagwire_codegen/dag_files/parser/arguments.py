"""Reads the arguments of operators that Airflow's serialized form leaves out."""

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


def unstored_arguments(dag: sdk.DAG) -> dict[str, dict[str, Any]]:
    """Return each operator's own plain arguments, by task id. Defaults are left out."""
    found: dict[str, dict[str, Any]] = {}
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
