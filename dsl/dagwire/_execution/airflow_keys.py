"""The keys of Airflow's context, for a callback that was written for Airflow and gets dagwire's."""

from __future__ import annotations

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from dagwire._execution.host import RunInfo


def common_keys(run: RunInfo) -> Mapping[str, Any]:
    """Return what alerts usually read, for a target that has no context of Airflow's."""
    ids = {"dag_id": run.dag_id, "task_id": run.task_id, "run_id": run.run_id}
    dates = {
        "logical_date": run.logical_date,
        "data_interval_start": run.data_interval_start,
        "data_interval_end": run.data_interval_end,
    }
    # Only Airflow's own objects know the address of its UI.
    instance = SimpleNamespace(
        **ids, try_number=run.try_number, map_index=run.map_index, log_url=None
    )
    keys = {
        "ti": instance,
        "task_instance": instance,
        "task": SimpleNamespace(dag_id=run.dag_id, task_id=run.task_id),
        "dag": SimpleNamespace(dag_id=run.dag_id),
        "dag_run": SimpleNamespace(dag_id=run.dag_id, run_id=run.run_id, conf=run.conf, **dates),
        "run_id": run.run_id,
        **dates,
    }
    if run.logical_date:
        keys |= {"ds": run.logical_date.date().isoformat(), "ts": run.logical_date.isoformat()}
    return keys
