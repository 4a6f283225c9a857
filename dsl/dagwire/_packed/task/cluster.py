"""The cluster's settings that a bundle's task cannot follow, and must not silently ignore."""

from __future__ import annotations

import os
import pwd
from pathlib import Path
from typing import NoReturn

from dagwire._execution.airflow_config import airflow_setting, is_true, plugins_folder

MOST_KEYED_RESULTS = 100
"""A handler's result with more keys is not stored key by key, which takes a request for each."""
_PLAIN_XCOMS = ("", "airflow.sdk.execution_time.xcom.BaseXCom", "airflow.sdk.bases.xcom.BaseXCom")
_WITH_AIRFLOW = "pack the bundle with --with-airflow"
_FOR_A_STUB = "a stub's handler cannot, so make it a task of a Dag packed with --with-airflow"
_STATE_REFERENCE = "__airflow_state_ref__"
_LINEAGE_SETTINGS = (
    "transport",
    "transport_cmd",
    "transport_secret",
    "config_path",
    "config_conn_id",
)
_LINEAGE_VARIABLES = ("OPENLINEAGE_URL", "OPENLINEAGE_CONFIG", "OPENLINEAGE__TRANSPORT")


class ClusterSettingError(RuntimeError):
    """The task would give another result than Airflow's own task runner gives."""

    plain = True


def refuse_other_user(run_as_user: str | None = None) -> None:
    """Raise if the task is meant to run as another user than the worker's."""
    wanted = run_as_user or airflow_setting("core", "default_impersonation", "")
    if wanted and wanted != _this_user():
        raise ClusterSettingError(
            f"this task must run as the user {wanted!r} ([core] default_impersonation or "
            "run_as_user), and a bundle cannot change its user: run the workers of its queue as "
            "that user, or deploy the Dag with dagwire.airflow.to_dag"
        )


def unused_services() -> list[str]:
    """Return a warning for each of the cluster's services that a light task does without.

    None of them changes a value. A task that would read a value wrongly is refused instead.
    """
    services = _xcom_backend(), airflow_setting("workers", "state_store_backend", "")
    return [
        f"This task does without {service}: only a Dag packed --with-airflow can use it."
        for service in (*services, has_lineage() and "OpenLineage")
        if service
    ]


def unused_listeners() -> list[str]:
    """Return a warning for each file of the worker's plugins folder that declares listeners.

    This reads the files, so it waits until the task has reported its state.
    """
    return [
        f"This task sent no event to the listeners of {file}: only a Dag packed --with-airflow can."
        for file in sorted(Path(plugins_folder()).rglob("*.py"))
        if _declares_listeners(file)
    ]


def _declares_listeners(file: Path) -> bool:
    try:
        text = file.read_bytes()
    except OSError:
        return False
    return b"AirflowPlugin" in text and b"listeners" in text


def has_lineage() -> bool:
    """Return whether OpenLineage is on, which it is if any address is set for its events."""
    switches = airflow_setting("openlineage", "disabled", ""), os.getenv("OPENLINEAGE_DISABLED", "")
    is_set = any(airflow_setting("openlineage", n, "") not in ("", "{}") for n in _LINEAGE_SETTINGS)
    is_set = is_set or any(n.startswith(_LINEAGE_VARIABLES) and os.environ[n] for n in os.environ)
    return is_set and not any(map(is_true, switches))


def refuse_foreign_xcom(is_stub: bool) -> None:
    """Raise if another Dag's or a stock task's XCom may be only a reference to its value."""
    if backend := _xcom_backend():
        _refuse(f"this task reads an XCom that the cluster may keep in {backend}", is_stub)


def refuse_state_reference(stored: object, is_stub: bool) -> None:
    """Raise if a state store holds only a reference to the value."""
    if isinstance(stored, dict) and stored.keys() == {_STATE_REFERENCE}:
        _refuse("this task reads state that is kept in [workers] state_store_backend", is_stub)


def refuse_worker_secrets(is_stub: bool) -> None:
    """Raise if workers look for Variables and Connections where Airflow's API server does not."""
    backend, shared = (
        [airflow_setting(section, name, "") for name in (key, f"{key}_kwargs")]
        for section, key in (("workers", "secrets_backend"), ("secrets", "backend"))
    )
    if backend[0] and backend != shared:
        what = f"this task reads a Variable or a Connection that workers look for in {backend[0]}"
        _refuse(what, is_stub)


def refuse_two_secrets(name: str, is_stub: bool) -> NoReturn:
    """Raise, since only the secrets backend can say which of two values counts."""
    raise ClusterSettingError(
        f"{name} has one value in this worker's environment and another in Airflow, and only "
        "Airflow's task runner can ask the secrets backend which one counts: remove one of them"
        + ("" if is_stub else f", or {_WITH_AIRFLOW}")
    )


def _refuse(what: str, is_stub: bool) -> NoReturn:
    fix = _FOR_A_STUB if is_stub else _WITH_AIRFLOW
    raise ClusterSettingError(f"{what}, and only Airflow's task runner can use that: {fix}")


def _xcom_backend() -> str | None:
    """Return the class through which Airflow's own tasks store their XComs, if there is one."""
    backend = airflow_setting("core", "xcom_backend", "")
    return None if backend in _PLAIN_XCOMS else backend


def _this_user() -> str | None:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # A container may run under an id that has no name.
        return None
