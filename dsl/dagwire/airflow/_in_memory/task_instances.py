"""The records that Airflow's server would give the task runner, made from a run in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any
from uuid import NAMESPACE_URL, uuid5

from airflow.sdk.api.datamodels import _generated as datamodels
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from dagwire._serialization.groups import loop_settings
from dagwire._values.codec import to_json
from dagwire.airflow._stage import clone

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._memory.results import RunResult
    from dagwire._memory.run import Run
    from dagwire._model.assets import AssetEvent
    from dagwire._model.plan import TaskPlan


def task_instance(run: Run, task: TaskPlan, operator: Any, info: RunInfo, **progress: Any) -> Any:
    """Return the `ti` of one attempt. `progress` is what the server keeps of earlier attempts."""
    id = uuid5(NAMESPACE_URL, f"{info.dag_id}/{info.run_id}/{task.id}/{info.map_index}")
    retries = operator.retries or 0
    server = datamodels.TIRunContext.model_construct(
        dag_run=datamodels.DagRun.model_validate(dag_run_fields(run.result)),
        max_tries=retries,
        should_retry=info.can_retry,
        **progress,
    )
    if "upstream_map_indexes" in datamodels.TIRunContext.model_fields:
        indexes = dict(_upstream_indexes(run.result, operator, info.map_index))
        server = server.model_copy(update={"upstream_map_indexes": indexes})
    if task.loop:
        terminal = loop_settings(run.plan, task.loop)["terminal_task_id"]
        server.loop = datamodels.LoopContext(
            node_id=task.loop.group,
            index=info.loop_pass,
            max_iterations=task.loop.max_iterations,
            terminal_task_id=terminal,
            terminal_is_mapped=run.plan.tasks[terminal].is_mapped,
            region_id=id,
            trajectory=1,
        )
    folder = os.path.dirname(operator.dag.fileloc)
    fields: dict[str, Any] = {
        "id": id,
        "dag_version_id": id,
        "dag_id": info.dag_id,
        "run_id": info.run_id,
        "task_id": task.id,
        "map_index": info.map_index,
        "try_number": info.try_number,
        "max_tries": retries,
        "task": _as_parsed(operator),
        "bundle_instance": SimpleNamespace(name="dags-folder", path=folder, version=None),
        "start_date": datetime.now(UTC),
        "state": datamodels.TaskInstanceState.RUNNING,
        "_ti_context_from_server": server,
    }
    return RuntimeTaskInstance.model_construct(**fields)


def _upstream_indexes(
    result: RunResult, operator: Any, map_index: int
) -> Iterator[tuple[str, int | list[int]]]:
    """Yield the instances to read of each upstream in a mapped group, for Airflow 3.1."""
    for upstream in operator.upstream_list:
        if (group := upstream.get_closest_mapped_task_group()) is None:
            continue
        if group is operator.get_closest_mapped_task_group():
            yield upstream.task_id, map_index
        elif ended := result.tasks.get(upstream.task_id):
            yield upstream.task_id, list(range(len(ended.instances)))


def dag_run_fields(result: RunResult) -> dict[str, Any]:
    """Return the fields of Airflow's record of a Dag run."""
    info = result.info
    assert info is not None
    fields = {
        "dag_id": info.dag_id,
        "run_id": info.run_id,
        "logical_date": info.logical_date,
        "data_interval_start": info.data_interval_start,
        "data_interval_end": info.data_interval_end,
        "run_after": result.start_date,
        "start_date": result.start_date,
        "end_date": None,
        "run_type": "asset_triggered" if info.triggering_events else "manual",
        "state": result.state,
        "conf": dict(info.conf),
        "partition_key": info.partition_key,
        "consumed_asset_events": [
            event_fields(event)
            | {"source_aliases": [], "timestamp": event.timestamp or result.start_date}
            for event in info.triggering_events
        ],
    }
    # An older Airflow refuses the fields that it does not have.
    return {name: fields[name] for name in fields.keys() & datamodels.DagRun.model_fields.keys()}


def event_fields(event: AssetEvent) -> dict[str, Any]:
    """Return the fields that all of Airflow's records of an asset event have."""
    return {
        "asset": {"name": event.asset.name, "uri": event.asset.uri, "extra": event.asset.extra},
        "extra": to_json(event.extra),
        "timestamp": event.timestamp,
        "source_dag_id": event.source_dag_id,
        "source_run_id": event.source_run_id,
        "source_task_id": event.source_task_id,
        "source_map_index": -1,
    }


def _as_parsed(operator: Any) -> Any:
    """Return a copy that an attempt may change. On Airflow, each attempt parses the Dag again."""
    fresh = clone(operator)
    values = fresh.partial_kwargs if fresh.is_mapped else vars(fresh)
    copies: dict[int, Any] = {}
    for name in values.keys() - {"_BaseOperator__init_kwargs"}:
        values[name] = _unshared(values[name], copies)
    if fresh.is_mapped:
        expansion = copy(fresh._get_specified_expand_input())
        expansion.value = _unshared(expansion.value, copies)
        if hasattr(expansion, "arguments"):
            expansion.arguments = _unshared(expansion.arguments, copies)
        setattr(fresh, fresh._expand_input_attr, expansion)
    return fresh


def _unshared(value: Any, copies: dict[int, Any]) -> Any:
    """Copy containers, and the objects that Airflow renders in place. Others may not allow it."""
    if id(value) in copies:
        return copies[id(value)]
    if type(value) is tuple:
        return tuple(_unshared(item, copies) for item in value)
    if type(value) is list:
        copied = copies[id(value)] = copy(value)
        copied[:] = [_unshared(item, copies) for item in value]
    elif type(value) is dict or _is_rendered_in_place(value):
        copied = copies[id(value)] = copy(value)
        held = copied if type(value) is dict else vars(copied)
        held.update({name: _unshared(item, copies) for name, item in held.items()})
    else:
        return value
    return copied


def _is_rendered_in_place(value: Any) -> bool:
    """Return whether it has template fields, as a notifier does, or is a Kubernetes model."""
    if isinstance(value, type) or not hasattr(value, "__dict__") or hasattr(type(value), "dag_id"):
        return False
    names = {*vars(value), *dir(type(value))}
    return "template_fields" in names or "openapi_types" in names
