"""Imports the Airflow that a bundle carries, with no connection to Airflow's database."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from dagwire._gc import collector_paused
from dagwire._packed.carried.settings import adapt_settings, can_start_pods
from dagwire._packed.protocol.logs import WARNING, TaskLog

_LOCAL_SETTINGS = "airflow_local_settings"
# With this variable, importing Airflow creates no database engine.
_IS_WORKER = "_AIRFLOW__REEXECUTED_PROCESS"


class AirflowStartError(Exception):
    """The bundle's Airflow cannot work with this machine's settings."""

    plain = True


def start_airflow(log: TaskLog) -> Any:
    """Import Airflow, and return the module `dagwire.airflow._runner`."""
    for warning in adapt_settings():
        log.write(WARNING, warning)
    finder = _LocalSettingsFinder(log)
    sys.meta_path.insert(0, finder)
    os.environ[_IS_WORKER] = "1"
    try:
        with collector_paused():
            # By name: Airflow is optional, and that package is above this one.
            runner = import_module("dagwire.airflow._runner")
            runner.load_backends()
            gc.freeze()  # Later garbage collections skip Airflow's many objects.
    except Exception as error:
        raise AirflowStartError(
            f"the bundle's Airflow cannot start with this machine's settings: {error}\n"
            "If a setting names a package, add that package to the project's dependencies."
        ) from None
    finally:
        del os.environ[_IS_WORKER]
        sys.meta_path.remove(finder)
    return runner


class _LocalSettingsFinder:
    """Finds the cluster's `airflow_local_settings.py`, which may import what the bundle lacks."""

    def __init__(self, log: TaskLog) -> None:
        self._log = log

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _LOCAL_SETTINGS else None
        if spec and spec.origin:
            spec.loader = _OptionalLoader(name, spec.origin, self._log)
        return spec


class _OptionalLoader(SourceFileLoader):
    """Treats a module whose own imports fail as missing, which Airflow accepts."""

    def __init__(self, name: str, path: str, log: TaskLog) -> None:
        super().__init__(name, path)
        self._log = log

    def exec_module(self, module: ModuleType) -> None:
        try:
            super().exec_module(module)
        except ImportError as error:
            if can_start_pods() and b"pod_mutation_hook" in self.get_data(self.path):
                message = f"pods would start without the pod_mutation_hook of {self.path}: {error}"
                raise AirflowStartError(message) from None
            self._log.write(WARNING, f"{self.path} does not apply inside this bundle: {error}")
            raise ModuleNotFoundError(name=self.name) from None
