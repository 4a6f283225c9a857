"""The settings under which `dagwire run --operators` imports Airflow."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile

from dagwire_codegen.dag_files.environment import SWITCHED_OFF


def keep_airflow_local() -> None:
    """Keep Airflow away from its home, its database and the cluster's services in this process."""
    scratch, owner = tempfile.mkdtemp(prefix="dagwire-run-"), os.getpid()

    @atexit.register
    def remove_scratch() -> None:
        if os.getpid() == owner:  # Not in a process that an operator has forked.
            shutil.rmtree(scratch, ignore_errors=True)

    # An operator may need the machine's cloud credentials, so only Airflow's own settings apply.
    settings = {name: value for name, value in SWITCHED_OFF.items() if name.startswith("AIRFLOW__")}
    # The examples' plugins are slow to load.
    os.environ.setdefault("AIRFLOW__CORE__LOAD_EXAMPLES", "False")
    os.environ.update(
        settings,
        AIRFLOW__LOGGING__LOGGING_LEVEL=os.environ.get("AIRFLOW__LOGGING__LOGGING_LEVEL", "INFO"),
        AIRFLOW__LOGGING__BASE_LOG_FOLDER=scratch,
        AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY=scratch,
        AIRFLOW__CORE__XCOM_BACKEND="airflow.sdk.execution_time.xcom.BaseXCom",
        AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=f"sqlite:///{scratch}/none.db",
        AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC=f"sqlite+aiosqlite:///{scratch}/none.db",
    )
