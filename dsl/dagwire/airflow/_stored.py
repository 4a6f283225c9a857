"""A Dag that has operators, as Airflow's own serializer stores it."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.serialization.serialized_objects import DagSerialization

from dagwire._model.option_values import OTHER_DAG_ARGUMENTS
from dagwire._packed.protocol.task_defaults import CLUSTER_OPTIONS
from dagwire._problems import DagError, Problem
from dagwire.airflow._bundled import bundled_dag
from dagwire.airflow._keywords import KEYWORDS_GIVEN
from dagwire.airflow._settings import OPERATOR_DEFAULTS, setting_of

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan

# Airflow fills these in from the cluster's own settings when a bundle leaves them out.
_FROM_THE_CLUSTER = (
    *("max_active_tasks", "max_active_runs", "max_consecutive_failed_dag_runs"),
    "disable_bundle_versioning",
)
_DAG_CALLBACKS = ("on_success_callback", "on_failure_callback")
_TO_DAG = "deploy this Dag with dagwire.airflow.to_dag"


def stored_dag(plan: DagPlan) -> dict[str, Any]:
    """Return the JSON that Airflow stores for the Dag that `to_dag` gives. Raises DagError."""
    return _serialized(plan, bundled_dag(plan, None), {})


def stored_in_bundle(plan: DagPlan, queue: str, folders: Mapping[str, str]) -> dict[str, Any]:
    """Return the Dag's JSON for a bundle. Raises DagError for what Airflow never sends to one.

    `folders` gives the name to store in place of each of the bundle's folders. Airflow only shows
    an operator's stored fields: a task builds its operator again, with the worker's own paths.
    """
    dag = bundled_dag(plan, queue)
    if problems := list(_never_sent(plan, dag, tuple(folders))):
        raise DagError(problems)
    stored = _serialized(plan, dag, folders)
    left_open = {*_FROM_THE_CLUSTER, *(["catchup"] if dag.start_date else [])}
    for name in left_open - plan.options.keys():
        stored["dag"].pop(name, None)
    _leave_defaults_open(stored, plan, dag)
    return stored


def _leave_defaults_open(stored: dict[str, Any], plan: DagPlan, dag: sdk.DAG) -> None:
    """Store the options that each task states, and no default that a cluster can change.

    A parse adds the cluster's defaults. Airflow's serializer leaves out a stated `retries=0`,
    which they would then replace.
    """
    shared = stored.pop("client_defaults", {}).get("tasks", {})
    tasks = plan.on_airflow.tasks
    for node in (task["__var"] for task in stored["dag"]["tasks"]):
        operator, task = dag.task_dict[node["task_id"]], tasks[node["task_id"]]
        settings = node.get("partial_kwargs", node)
        for name in sorted(shared.keys() - {*settings, *CLUSTER_OPTIONS}):
            settings[name] = shared[name]
        for name in CLUSTER_OPTIONS:
            value = setting_of(operator, name, None)
            if name in task.options or name in dag.default_args:
                if name not in settings and value is not None:
                    settings[name] = _as_stored(value)
            elif value == OPERATOR_DEFAULTS[name]:
                settings.pop(name, None)
                node.pop(name, None)


def _as_stored(value: object) -> object:
    return value.total_seconds() if isinstance(value, timedelta) else getattr(value, "value", value)


def queues_of(stored: Mapping[str, Any]) -> set[str]:
    """Return the queues that the tasks of a stored Dag are on."""
    tasks = (task["__var"] for task in stored["dag"]["tasks"])
    return {task.get("partial_kwargs", task).get("queue", "default") for task in tasks}


def _serialized(plan: DagPlan, dag: sdk.DAG, folders: Mapping[str, str]) -> dict[str, Any]:
    # Like `serialize_dag`, name only the file, so that the output is the same in every folder.
    dag.fileloc = dag.relative_fileloc = os.path.basename(dag.fileloc)
    try:
        text = DagSerialization.to_json(dag)
    except Exception as error:
        reason = error.__cause__ or error.__context__ or error
        problem = Problem(f"Airflow cannot store Dag {plan.id!r}: {reason}", plan.site)
        raise DagError([problem]) from None
    for folder in sorted(folders, key=len, reverse=True):  # One may be inside another.
        text = text.replace(json.dumps(folder)[1:-1], folders[folder])
    stored: dict[str, Any] = json.loads(text)
    stored["dag"].pop("_processor_dags_folder", None)
    return stored


def _never_sent(plan: DagPlan, dag: sdk.DAG, folders: tuple[str, ...]) -> Iterator[Problem]:
    for task in plan.on_airflow.tasks.values():
        if getattr(dag.task_dict[task.id], "run_as_user", None):
            message = f"a bundle's task cannot change its user, so {task.id!r} cannot run_as_user"
            yield Problem(message, task.site, fix=f"remove the option, or {_TO_DAG}")
    keywords = KEYWORDS_GIVEN.get(plan.id, {})
    # A factory can set a callback on the Dag that it runs in.
    stages = [getattr(getattr(t.body, "staged", None), "stage", dag) for t in plan.tasks.values()]
    for name in _DAG_CALLBACKS:
        if name in keywords or any(getattr(stage, name) for stage in stages):
            message = f"Airflow never sends a Dag's own {name} to a bundle"
            fix = "call a task through f.on_failure or f.after"
            yield Problem(message, keywords.get(name, plan.site), fix=fix)
    for name in (name for name in keywords if name not in _DAG_CALLBACKS):
        message = f"a bundle builds Dag {plan.id!r} itself, without the {name} given to to_dag"
        option = f'airflow={{"{name}": ...}}' if name in OTHER_DAG_ARGUMENTS else f"{name}=..."
        fix = f"write Builder.Dag({option}), or call to_dag from a file of its own"
        yield Problem(message, keywords[name], fix=fix)
    for alert in dag.deadline if isinstance(dag.deadline, list) else filter(None, [dag.deadline]):
        path = alert.callback.path
        file = getattr(sys.modules.get(path.rpartition(".")[0]), "__file__", None) or ""
        if file.startswith(folders[0]):
            message = f"Airflow calls {path} outside the bundle, where it cannot import it"
            fix = "use a callback that is installed on the cluster, or name a function in the "
            fix += 'Dags folder, as in SyncCallback("alerts.page")'
            yield Problem(message, plan.option_sites["deadline"], fix=fix)
