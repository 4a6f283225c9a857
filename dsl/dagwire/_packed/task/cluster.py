"""The cluster's settings that a bundle's task cannot follow, and must not pass over."""

from __future__ import annotations

import os
import pwd

from dagwire._execution.airflow_config import airflow_setting

_PLAIN_XCOMS = ("", "airflow.sdk.execution_time.xcom.BaseXCom", "airflow.sdk.bases.xcom.BaseXCom")
_WITH_AIRFLOW = "pack the bundle with --with-airflow"
_FOR_A_STUB = "a stub's handler cannot, so make it a task of a Dag packed with --with-airflow"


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


def custom_xcom_backend() -> str | None:
    """Return the class through which Airflow's own tasks store their XComs, if there is one."""
    backend = airflow_setting("core", "xcom_backend", "")
    return None if backend in _PLAIN_XCOMS else backend


def refuse_foreign_xcom(is_stub: bool) -> None:
    """Raise if another Dag's or a stock task's XCom may be only a reference to its value."""
    if backend := custom_xcom_backend():
        raise ClusterSettingError(
            f"this task reads an XCom that the cluster may keep in {backend}, and only Airflow's "
            f"task runner can load that: {_FOR_A_STUB if is_stub else _WITH_AIRFLOW}"
        )


def refuse_worker_secrets(is_stub: bool) -> None:
    """Raise if workers look for Variables and Connections where Airflow's API server does not."""
    backend, shared = (
        [airflow_setting(section, name, "") for name in (key, f"{key}_kwargs")]
        for section, key in (("workers", "secrets_backend"), ("secrets", "backend"))
    )
    if backend[0] and backend != shared:
        raise ClusterSettingError(
            f"this task reads a Variable or a Connection that workers look for in {backend[0]}, "
            f"and only Airflow's task runner can: {_FOR_A_STUB if is_stub else _WITH_AIRFLOW}"
        )


def _this_user() -> str | None:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # A container may run under an id that has no name.
        return None
