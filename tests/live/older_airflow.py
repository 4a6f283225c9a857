"""A pytest plugin that adapts the test helpers to an older Airflow. `dev.py test-wide` loads it."""

from __future__ import annotations

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest
from packaging.version import Version

from tools.airflow_client import LocalAirflow, Run, wait_for

INSTALLED = Version(version("apache-airflow-core")).release

_USES_3_3 = "its task uses a state store or Retry(after=)"
FAIL_BEFORE_3_3 = {
    "test_retry_sets_its_own_delay": _USES_3_3,
    "test_a_retry_policy_decides_from_the_exception": _USES_3_3,
    "test_reschedule_calls_the_task_again_within_one_try": _USES_3_3,
    "test_task_state_survives_a_retry_until_it_is_deleted": _USES_3_3,
    "test_asset_state_belongs_to_the_asset_and_outlives_the_task": _USES_3_3,
    "test_an_outlet_gets_one_event_with_its_extra_and_only_on_success": _USES_3_3,
    "test_our_event_starts_a_stock_dag": _USES_3_3,
    "test_an_answer_that_was_not_offered_never_reaches_the_body": (
        "the server accepts the answer, so it is the task that refuses it"
    ),
}
_WOULD_WAIT_IN_VAIN = "test_our_event_starts_a_stock_dag"


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Leave out the tests of serialized Dags, which describe the Airflow in the lock file."""
    is_test = collection_path.match("test_*.py")
    return (is_test and "tests.serialization" in collection_path.read_text()) or None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if INSTALLED < (3, 4):
        for method in (instances, xcoms, clear):
            setattr(Run, method.__name__, method)
        LocalAirflow.trigger, LocalAirflow.query = trigger, query
    if INSTALLED < (3, 3):
        Run.answer = answer
        for item in items:
            name = item.name.partition("[")[0]
            if reason := FAIL_BEFORE_3_3.get(name):
                run = name != _WOULD_WAIT_IN_VAIN
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True, run=run))


def query(
    airflow: LocalAirflow, sql: str, *arguments: object, query: Any = LocalAirflow.query
) -> Any:
    """Here the tables of XComs and of rendered fields have other names."""
    sql = sql.replace("xcom_v2", "xcom").replace("rtif_v2", "rendered_task_instance_fields")
    return query(airflow, sql, *arguments)


def trigger(
    airflow: LocalAirflow,
    dag_id: str,
    *conf: Any,
    trigger: Callable[..., Run] = LocalAirflow.trigger,
) -> Run:
    """Here a busy scheduler fails any task whose trigger fires at once, so those run alone."""
    if not dag_id.endswith("_deferring"):
        return trigger(airflow, dag_id, *conf)
    busy = "SELECT 1 FROM task_instance WHERE state IN ('scheduled', 'queued', 'running')"
    wait_for(lambda: not airflow.query(busy), "an idle scheduler")
    return trigger(airflow, dag_id, *conf).wait()


def instances(run: Run) -> list[dict[str, Any]]:
    sql = "SELECT * FROM task_instance WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index"
    return run.airflow.query(sql, run.dag_id, run.run_id)


def xcoms(run: Run, task_id: str, map_index: int = -1) -> dict[str, Any]:
    sql = "SELECT * FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?"
    rows = run.airflow.query(sql, run.dag_id, run.run_id, task_id, map_index)
    return {row["key"]: row["value"] for row in rows}


def clear(run: Run, *task_ids: str, clear: Callable[..., None] = Run.clear) -> None:
    """Here a cleared task keeps its end date, by which the tests would see it end again."""
    sql = "UPDATE task_instance SET end_date = NULL WHERE run_id = ? AND task_id = ?"
    for task_id in task_ids:
        run.airflow.query(sql, run.run_id, task_id)
    clear(run, *task_ids)


def answer(run: Run, task_id: str, option: str, map_index: int = -1) -> None:
    """Here a question waits in the triggerer."""
    run.wait_for_task(task_id, "deferred", map_index=map_index)
    path = f"{run._path}/taskInstances/{task_id}/{map_index}/hitlDetails"
    run.airflow.api("PATCH", path, {"chosen_options": [option]})
