"""Runs a bundle's task under Airflow's own task runner, from the Airflow that the bundle carries.

It does what Airflow's supervisor does for a child that it forks, and replaces two of the runner's
steps: reading the first message, which the launcher has done, and parsing the Dag's file.
"""

from __future__ import annotations

import atexit
import gc
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow import settings
from airflow.configuration import conf
from airflow.dag_processing.bundles.local import LocalDagBundle
from airflow.sdk.configuration import ensure_secrets_loaded
from airflow.sdk.execution_time import comms, supervisor, task_runner
from airflow.sdk.execution_time.secrets import DEFAULT_SECRETS_SEARCH_PATH_WORKERS

from dagwire._gc import collector_paused
from dagwire._packed.protocol.logs import describe
from dagwire._packed.task.cluster import refuse_other_user
from dagwire.airflow._bundled import bundled_dag
from dagwire.airflow._children import serve_children

if TYPE_CHECKING:
    from dagwire._packed.catalogue import Carried


def load_backends() -> None:
    """Load the secrets backends now, so that a missing one is an error and not a missing secret."""
    ensure_secrets_loaded(default_backends=DEFAULT_SECRETS_SEARCH_PATH_WORKERS)


def connect(comm: int, logs: int) -> None:
    """Give Airflow the supervisor's two sockets, and take its database away."""
    conf.mask_secrets()  # type: ignore[no-untyped-call]
    supervisor.block_orm_access()  # type: ignore[no-untyped-call]
    atexit.unregister(settings.dispose_orm)
    os.dup2(comm, 0)  # Airflow and its providers look for it there.
    os.set_blocking(0, True)
    supervisor._configure_logs_over_json_channel(os.dup(logs))
    serve_children(logs)


def serve_parse() -> None:
    """Let a dynamic bundle's wiring read Variables and Connections, as a Dag file can."""
    task_runner.SUPERVISOR_COMMS = comms.CommsDecoder()


def run_task(payload: bytes | bytearray, carried: Carried) -> int:
    """Run the task that the first message asks for. Return the process's exit status."""

    def first_message() -> Any:
        channel = task_runner.SUPERVISOR_COMMS
        return channel._from_frame(channel.resp_decoder.decode(payload))

    replaced: dict[str, Callable[..., Any]] = {
        "get_startup_details": first_message,
        "parse": partial(_task_instance, carried),
    }
    vars(task_runner).update(replaced)
    try:
        task_runner.main()  # type: ignore[no-untyped-call]
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else int(bool(ending.code))
    return 0


def _task_instance(carried: Carried, details: comms.StartupDetails, log: Any) -> Any:
    dag_id, task_id = details.ti.dag_id, details.ti.task_id
    try:
        with collector_paused():  # A provider's modules make many objects that stay.
            plan = carried.plan(dag_id, task_id)
            dag = plan and bundled_dag(plan, carried.queue)
            gc.freeze()
        if dag:
            refuse_other_user(getattr(dag.task_dict[task_id], "run_as_user", None))
    except Exception as error:
        log.error(f"Task failed: {describe(error)}")
        raise SystemExit(1) from None
    if not dag:
        log.error(f"This worker's copy of the bundle has no task {task_id!r} of Dag {dag_id!r}")
        task_runner._maybe_reschedule_startup_failure(ti_context=details.ti_context, log=log)
        raise SystemExit(1)
    dag.relative_fileloc = details.dag_rel_path
    task_runner.check_xcom_backend_supports_loops(dag)
    task_runner._register_deserialization_allowed_classes(dag, log)
    return task_runner.RuntimeTaskInstance.model_construct(
        **details.ti.model_dump(exclude_unset=True),
        task=dag.task_dict[task_id],
        # The supervisor holds the real Dag bundle, whose class may need a provider that we lack.
        bundle_instance=LocalDagBundle(name=details.bundle_info.name, path=carried.folder),
        _ti_context_from_server=details.ti_context,
        max_tries=details.ti_context.max_tries,
        start_date=details.start_date,
        state=task_runner.TaskInstanceState.RUNNING,  # type: ignore[attr-defined]
        sentry_integration=details.sentry_integration,
    )
