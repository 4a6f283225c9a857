"""What the `@task.stub` tasks of a stock Dag expect from the process that runs them."""

from __future__ import annotations

from typing import Any

from airflow import sdk
from airflow.sdk.definitions._internal.abstractoperator import DEFAULT_TASK_EXECUTION_TIMEOUT

from dagwire._model.plan import CALLBACK_OPTIONS


def expected_of_handlers(dag: sdk.DAG) -> dict[str, dict[str, object]]:
    """Return, by the id of each stub, its options that Airflow does not send to a bundle."""
    stubs: list[Any] = [task for task in dag.tasks if getattr(task, "is_stub", False)]
    return {stub.task_id: _options_of(stub) for stub in stubs}


def _options_of(stub: Any) -> dict[str, object]:
    options: dict[str, object] = {}
    # The handler finds the cluster's default timeout by itself.
    if stub.execution_timeout not in (None, DEFAULT_TASK_EXECUTION_TIMEOUT):
        options["execution_timeout"] = stub.execution_timeout
    if stub.outlets:
        options["outlets"] = sorted({getattr(each, "name", repr(each)) for each in stub.outlets})
    options |= {name: True for name in CALLBACK_OPTIONS.values() if getattr(stub, name, None)}
    if not getattr(stub, "do_xcom_push", True):
        options["do_xcom_push"] = False
    if stub.email and (stub.email_on_failure or stub.email_on_retry):
        options["email"] = True
    if getattr(stub, "multiple_outputs", False) and _is_read_by_key(stub):
        options["multiple_outputs"] = True
    return options


def _is_read_by_key(stub: Any) -> bool:
    """Whether a task takes `stub()["key"]`, which gives None if nothing has pushed that key."""
    for reader in stub.downstream_list:
        fields = [getattr(reader, name, None) for name in reader.template_fields]
        fields += [getattr(reader, "partial_kwargs", None)]
        for task, key in sdk.XComArg.iter_xcom_references(fields):
            if task.task_id == stub.task_id and key != "return_value":
                return True
    return False
