"""Adapts the worker's Airflow settings for the Airflow that a bundle carries.

That Airflow reads the worker's `airflow.cfg` and variables, but has none of the worker's packages.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

from dagwire._execution.airflow_config import (
    airflow_home,
    airflow_setting,
    is_true,
    plugins_folder,
)
from dagwire._packed.task.cluster import has_lineage

# Airflow's own task runner leaves this address in the environment. No driver accepts it.
_NO_DATABASE = "airflow-db-not-allowed:///"
_MISSING_BACKEND = "dagwire._packed.carried.secrets.MissingBackend"
_METRICS_SWITCHES = ("statsd_on", "statsd_datadog_enabled", "otel_on")


def block_database() -> None:
    """Leave no way to Airflow's database in the settings of this process or its children."""
    for name in ("DATABASE__SQL_ALCHEMY_CONN", "DATABASE__SQL_ALCHEMY_CONN_ASYNC"):
        os.environ[f"AIRFLOW__{name}"] = _NO_DATABASE
        for suffix in ("_CMD", "_SECRET"):
            os.environ.pop(f"AIRFLOW__{name}{suffix}", None)


def adapt_settings() -> list[str]:
    """Turn off what the bundle need not or cannot do. Return a warning for each loss."""
    lost = {}
    if has_lineage() and not _can_import("airflow.providers.openlineage"):
        lost["OpenLineage"] = "apache-airflow-providers-openlineage"
    # The supervisor writes and uploads the task's log, with the worker's own packages.
    os.environ["AIRFLOW__LOGGING__LOGGING_CONFIG_CLASS"] = ""
    os.environ["AIRFLOW__LOGGING__REMOTE_LOGGING"] = "False"
    # Airflow is slow to read its list of older metric names, even if it sends no metric.
    if not any(is_true(airflow_setting("metrics", name, "")) for name in _METRICS_SWITCHES):
        os.environ["AIRFLOW__METRICS__LEGACY_NAMES_ON"] = "False"
    # Airflow's API server asks this backend too, so the task gets the same secrets through it.
    backend = airflow_setting("secrets", "backend", "")
    if backend and not _can_import(backend.rpartition(".")[0]):
        has_own = any(name.startswith(("AIRFLOW_VAR_", "AIRFLOW_CONN_")) for name in os.environ)
        os.environ["AIRFLOW__SECRETS__BACKEND"] = _MISSING_BACKEND if has_own else ""
    if is_true(airflow_setting("sentry", "sentry_on", "")) and not _can_import("sentry_sdk"):
        os.environ["AIRFLOW__SENTRY__SENTRY_ON"] = "False"
        lost["Sentry"] = "sentry-sdk"
    return [
        f"This task does not report to {service}, because the bundle has no {package}."
        for service, package in lost.items()
    ]


def can_start_pods() -> bool:
    """Return whether the bundle has the provider that calls the cluster's `pod_mutation_hook`."""
    return _can_import("airflow.providers.cncf.kubernetes")


def _can_import(module: str) -> bool:
    """Return whether Airflow will find the module's file, without importing anything."""
    folders = [*sys.path, f"{airflow_home()}/config", plugins_folder()]
    *packages, name = module.split(".")
    return PathFinder.find_spec(name, [os.path.join(f, *packages) for f in folders]) is not None
