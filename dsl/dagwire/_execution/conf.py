"""A run's conf, which Airflow keeps as jsonb, and the params that come from it."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from dagwire._execution.airflow_config import airflow_setting
from dagwire._values.exact_copy import Traits, join, split
from dagwire._values.jsonb import is_stored_form
from dagwire._values.notes import without_notes
from dagwire._values.plain_json import is_same_json

COPIES_KEY = "dagwire_exact"
"""The key of a conf under which are the exact copies of the values that jsonb would change."""

_PLAIN_JSON = Traits(hides_changes=False)


def default_of(declared: object, field: dataclasses.Field[Any]) -> Any:
    """Return a param's default, or MISSING. `declared` is the params class, or an instance."""
    if not isinstance(declared, type):
        return getattr(declared, field.name)
    factory = field.default_factory
    return field.default if factory is dataclasses.MISSING else factory()


def conf_to_store(conf: Mapping[str, Any]) -> dict[str, Any]:
    """Return the conf to start a run with, given its values as plain JSON."""
    parts = {name: split(plain, _PLAIN_JSON) for name, plain in conf.items()}
    stored = {name: one.plain for name, one in parts.items()}
    copies = {name: one.copy for name, one in parts.items() if one.copy}
    return stored | {COPIES_KEY: copies} if copies else stored


def params_from(
    defaults: Mapping[str, Any], conf: Mapping[str, Any], exact: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return a stored conf over the defaults, if Airflow is set to allow that.

    It is plain JSON, except for the `exact` defaults of the params that the conf does not change.
    """
    params = {**defaults, **(exact or {})}
    overrides = airflow_setting("core", "dag_run_conf_overrides_params", "True")
    if overrides.partition("#")[0].strip().lower() in ("f", "false", "0"):
        return params
    copies = conf.get(COPIES_KEY)
    for name, stored in conf.items():
        given, has_copy = join(stored, copies.get(name) if isinstance(copies, dict) else None)
        # Airflow's form sends the defaults too, and they come back as jsonb has changed them.
        is_same = (
            is_stored_form if isinstance(given, dict | list) and not has_copy else is_same_json
        )
        if name != COPIES_KEY and not (name in defaults and is_same(given, defaults[name])):
            params[name] = without_notes(given)
    return params
