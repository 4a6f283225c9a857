"""Takes the place of the cluster's `[secrets] backend` in a bundle that lacks its package.

Airflow loads a secrets backend while it is itself being imported, so this imports it by name, late.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

from dagwire._execution.airflow_config import secret_in_environment
from dagwire._packed.task.secrets import same_connection

_FIX = "remove it from the worker, or add the backend's package to the project's dependencies"


class MissingBackend:
    """Stops a task from using a secret in the environment that the backend would override.

    Airflow asks the backend, then the environment, then its API server. That server has the backend
    too, but does not say where its answer is from. So a secret that both have must agree. This
    class finds nothing by itself: Airflow then goes on to the environment and the server.
    """

    def __init__(self, **backend_kwargs: object) -> None:
        self._connection_class: Any = None

    def _set_connection_class(self, cls: type) -> None:
        self._connection_class = cls

    def get_config(self, key: str) -> None:
        """Return None, because this backend holds no settings."""

    def get_variable(self, key: str, team_name: str | None = None) -> None:
        """Raise if the worker's environment and Airflow have two values for the Variable."""
        if (own := secret_in_environment("VAR", key, team_name)) is not None:
            name = f"Variable {key!r}"
            if _api_server(name).get_variable(key) not in (None, own):
                raise _two_values(name)

    def get_connection(self, conn_id: str, team_name: str | None = None) -> None:
        """Raise if the worker's environment and Airflow have two values for the Connection."""
        if secret_in_environment("CONN", conn_id, team_name):
            name = f"Connection {conn_id!r}"
            served = _api_server(name).get_connection(conn_id)
            module = import_module("airflow.secrets.environment_variables")
            environment = module.EnvironmentVariablesBackend()
            environment._set_connection_class(self._connection_class)
            own = environment.get_connection(conn_id, team_name)
            if served and not same_connection(own, served):
                raise _two_values(name)


def _api_server(name: str) -> Any:
    runner = import_module("airflow.sdk.execution_time.task_runner")
    if getattr(runner, "SUPERVISOR_COMMS", None) is None:
        raise _refusal(
            f"{name} is in this worker's environment, and a task's subprocess cannot ask whether "
            "[secrets] backend overrules it"
        )
    return import_module("airflow.sdk.execution_time.secrets").ExecutionAPISecretsBackend()


def _two_values(name: str) -> Exception:
    return _refusal(
        f"{name} has one value in this worker's environment and another in Airflow, and this "
        "bundle cannot ask [secrets] backend which one counts"
    )


def _refusal(cause: str) -> Exception:
    """Return the only kind of error after which Airflow does not try the next backend."""
    kind: type[Exception] = import_module(
        "airflow.sdk.exceptions"
    ).AirflowSecretsBackendAccessDenied
    return kind(f"{cause}: {_FIX}")
