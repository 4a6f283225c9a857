"""Airflow's `default_args`: which of its keys are task options, and what they mean."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from dagwire._model.assets import Asset
from dagwire._model.callbacks import CALLBACKS, is_for_dagwire
from dagwire._model.option_values import as_list
from dagwire_generated.fields import TASK_FIELDS


def task_options_in(default_args: Mapping[str, object]) -> dict[str, object]:
    """Return the keys that act as `task_defaults`, with their values in dagwire's spelling."""
    return {
        name: in_our_spelling(name, value)
        for name, value in default_args.items()
        if _is_task_option(name, value)
    }


def only_for_airflow(default_args: Mapping[str, object]) -> dict[str, Any]:
    """Return the other keys: Airflow's own callbacks, and the arguments of operators."""
    return {name: v for name, v in default_args.items() if not _is_task_option(name, v)}


def in_our_spelling(name: str, value: object) -> object:
    """Convert what Airflow accepts for an option to what `Builder.Task` accepts."""
    if name in ("retry_delay", "max_retry_delay") and type(value) in (int, float):
        return timedelta(seconds=value)  # type: ignore[arg-type]
    if name == "retry_exponential_backoff" and isinstance(value, bool):
        return 2.0 if value else 0.0
    if name == "retries" and isinstance(value, str) and value.isdecimal():
        return int(value)
    return value


def _is_task_option(name: str, value: object) -> bool:
    field = TASK_FIELDS.get(name)
    if field is None or name in ("airflow", "retry_policy"):
        return False
    if name in CALLBACKS:
        return bool(value) and all(map(is_for_dagwire, as_list(value)))
    if name in ("inlets", "outlets"):
        return all(isinstance(item, Asset) for item in as_list(value))
    if name == "weight_rule":  # Anything else names a strategy from one of Airflow's plugins.
        return isinstance(value, str) and "." not in value
    return value is not None
