"""A run's conf, which Airflow keeps as jsonb, and the params that come from it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dagwire._execution.airflow_config import airflow_setting
from dagwire._values.exact_copy import Traits, join, split
from dagwire._values.jsonb import is_stored_form
from dagwire._values.notes import without_notes

COPIES_KEY = "dagwire_exact"
"""The key of a conf under which are the exact copies of the values that jsonb would change."""

_PLAIN_JSON = Traits(hides_changes=False)


def conf_to_store(conf: Mapping[str, Any]) -> dict[str, Any]:
    """Return the conf to start a run with, given its values as plain JSON."""
    parts = {name: split(plain, _PLAIN_JSON) for name, plain in conf.items()}
    stored = {name: one.plain for name, one in parts.items()}
    copies = {name: one.copy for name, one in parts.items() if one.copy}
    return stored | {COPIES_KEY: copies} if copies else stored


def params_from(defaults: Mapping[str, Any], conf: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stored conf over the defaults, as plain JSON, if Airflow is set to allow that."""
    overrides = airflow_setting("core", "dag_run_conf_overrides_params", "True")
    if overrides.partition("#")[0].strip().lower() in ("f", "false", "0"):
        return dict(defaults)
    copies = conf.get(COPIES_KEY)
    params = dict(defaults)
    for name, stored in conf.items():
        copy = copies.get(name) if isinstance(copies, dict) else None
        # Airflow's form sends the defaults too, and they come back as jsonb has changed them.
        is_default = isinstance(stored, dict) and is_stored_form(stored, defaults.get(name))
        if name != COPIES_KEY and (copy or not is_default):
            params[name] = without_notes(join(stored, copy)[0])
    return params
