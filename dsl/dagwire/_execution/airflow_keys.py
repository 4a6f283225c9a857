"""The keys of Airflow's context, for a callback that was written for Airflow and gets dagwire's.

Such a callback is mostly an alert. It must be sent even if it reads something that only Airflow's
task runner has, so that part is given as text which says so.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from dagwire._execution.conf import params_from
from dagwire._execution.current import get_client
from dagwire._execution.failures import own_log_url

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._model.plan import TaskPlan

_ONLY_ON_AIRFLOW = (
    *("asset_state_store", "expanded_ti_count", "inlet_events", "inlets", "loop", "macros"),
    *("map_index_template", "outlet_events", "outlets", "partition_date", "reason"),
    *("prev_data_interval_end_success", "prev_data_interval_start_success"),
    *("prev_end_date_success", "prev_start_date_success", "task_reschedule_count"),
    *("task_state_store", "templates_dict", "triggering_asset_events"),
)
_DATE_FORMATS = {
    "ds": "%Y-%m-%d",
    "ds_nodash": "%Y%m%d",
    "ts_nodash": "%Y%m%dT%H%M%S",
    "ts_nodash_with_tz": "%Y%m%dT%H%M%S%z",
}


class Unknown(str):
    """Stands for a value that this target lacks, and for whatever is read from that value."""

    def __getattr__(self, name: str) -> Unknown:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **keywords: object) -> Unknown:
        message = "A callback used %s, which did nothing; put it in airflow={...} to get Airflow's"
        logging.getLogger("dagwire").error(message, self)
        return self

    def __getitem__(self, key: Any) -> str:
        return self

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __bool__(self) -> bool:
        return False

    def __format__(self, specification: str) -> str:
        return str(self)


def _unknown(name: str) -> Unknown:
    return Unknown(f"({name} is not available)")


class _Object:
    """Stands for one of Airflow's objects, such as a task instance."""

    def __init__(self, name: str, /, **known: object) -> None:
        vars(self).update(known)
        self._name = name

    def __getattr__(self, name: str) -> Unknown:
        # A notifier makes its own Jinja environment if the Dag has no `get_template_env`.
        if name.startswith("_") or name == "get_template_env":
            raise AttributeError(name)
        return _unknown(f"{self._name}.{name}")

    def __repr__(self) -> str:
        ids = [value for name, value in vars(self).items() if name.endswith("_id")]
        return f"<{self._name}: {' '.join(map(str, ids))}>"


class _Lookup:
    """Stands for `var.value`, `var.json` or `conn`, which take a key as an attribute."""

    def __init__(self, get: Callable[..., Any]) -> None:
        self.get = get

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return self.get(key)


def airflow_keys(task: TaskPlan, run: RunInfo) -> dict[str, Any]:
    """Return each key of Airflow's context, for a target that has no context of Airflow's."""
    ids = {"dag_id": run.dag_id, "task_id": run.task_id}
    dates = {
        "logical_date": run.logical_date,
        "data_interval_start": run.data_interval_start,
        "data_interval_end": run.data_interval_end,
    }

    def xcom_pull(task_ids: Any = None, dag_id: Any = None, key: str = "return_value") -> Any:
        if isinstance(task_ids, list | tuple):
            return [xcom_pull(each, dag_id, key) for each in task_ids]
        return get_client().get_xcom(key, task_id=task_ids, dag_id=dag_id, default=None)

    def variable(key: str, *default: object) -> Any:
        return get_client().get_variable(key, *default)

    def json_variable(key: str, *default: object) -> Any:
        text = variable(key, *default)
        return text if default and text is default[0] else json.loads(text)

    dag = _Object("dag", dag_id=run.dag_id)
    operator = _Object("task", **task.options | ids, dag=dag)
    instance = _Object(
        "ti",
        **ids,
        run_id=run.run_id,
        task=operator,
        try_number=run.try_number,
        map_index=run.map_index,
        log_url=own_log_url(run),
        xcom_pull=xcom_pull,
        xcom_push=lambda key, value: get_client().set_xcom(key, value),
    )
    keys: dict[str, Any] = {name: _unknown(name) for name in _ONLY_ON_AIRFLOW}
    keys |= {
        "ti": instance,
        "task_instance": instance,
        "task": operator,
        "dag": dag,
        "dag_run": _Object("dag_run", dag_id=run.dag_id, run_id=run.run_id, conf=run.conf, **dates),
        "run_id": run.run_id,
        "try_number": run.try_number,
        "partition_key": run.partition_key,
        "test_mode": False,
        "params": params_from(task.params.defaults if task.params else {}, run.conf),
        "var": {"value": _Lookup(variable), "json": _Lookup(json_variable)},
        "conn": _Lookup(lambda *given: get_client().get_connection(*given)),
        **dates,
    }
    moment = run.logical_date
    keys["ts"] = moment.isoformat() if moment else _unknown("ts")
    for name, form in _DATE_FORMATS.items():
        keys[name] = moment.strftime(form) if moment else _unknown(name)
    keys["task_instance_key_str"] = (
        f"{run.dag_id}__{run.task_id}__{keys['ds_nodash'] or run.run_id}"
    )
    return keys
