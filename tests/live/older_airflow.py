"""A pytest plugin that adapts the test helpers to an older Airflow. `dev.py test-wide` loads it."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest
from packaging.version import Version

from dagwire import DagError
from tests.conformance import targets
from tools import airflow_server
from tools.airflow_client import LocalAirflow, Run, wait_for
from tools.airflow_server import Config

INSTALLED = Version(version("apache-airflow-core")).release

# By test: its module's run, and the task in it that uses a state store or `Retry(after=)`.
NEED_3_3 = {
    "test_retry_sets_its_own_delay": ("ENDINGS", "retry"),
    "test_a_retry_policy_decides_from_the_exception": ("ENDINGS", "policy_retries"),
    "test_reschedule_calls_the_task_again_within_one_try": ("RESCHEDULING", "poll"),
    "test_task_state_survives_a_retry_until_it_is_deleted": ("OUTSIDE", "remember"),
    "test_asset_state_belongs_to_the_asset_and_outlives_the_task": ("PRODUCER", "remember"),
}
NEEDS_A_LOOP = "test_an_alert_names_a_task_that_failed_in_a_loop"
RUNS_A_LOOP = "test_an_operator_runs_in_each_pass_of_a_loop"


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Leave out the tests of serialized Dags, which describe the Airflow in the lock file."""
    is_test = collection_path.match("test_*.py")
    return (is_test and "serialization.compare" in collection_path.read_text()) or None


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    if INSTALLED < (3, 4):
        for method in (instances, xcoms, clear):
            setattr(Run, method.__name__, method)
        LocalAirflow.trigger, LocalAirflow.query = trigger, query
        airflow_server.start = start
        # A Dag that `to_dag` refuses would take the other Dags of its file with it.
        targets.DAG_FILE = targets.DAG_FILE.replace(
            "    globals()", "    if not dag_id.endswith('_looping'): globals()"
        )
        for module in {item.module for item in items}:
            vars(module).pop("LOOPING", None)
    if INSTALLED < (3, 3):
        Run.answer = answer


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> None:
    """Excuse a test only if its task has named the version that it needs."""
    if INSTALLED < (3, 4) and pyfuncitem.originalname == NEEDS_A_LOOP:
        with pytest.raises(DagError, match=r"needs Airflow 3\.4 or newer"):
            import_module("dagwire.airflow").to_dag(targets.dags("on_call")["dags_looping"])
        pytest.xfail("to_dag says that the loop needs Airflow 3.4")
    if INSTALLED < (3, 4) and pyfuncitem.originalname == RUNS_A_LOOP:
        with pytest.raises(DagError, match=r"needs Airflow 3\.4 or newer"):
            pyfuncitem.obj()
        pytest.xfail("the run says that the loop needs Airflow 3.4")
    if INSTALLED < (3, 3) and pyfuncitem.originalname in NEED_3_3:
        name, task_id = NEED_3_3[pyfuncitem.originalname]
        run = pyfuncitem.funcargs["target"].finished(getattr(pyfuncitem.module, name)).run
        row = next(row for row in run.instances() if row["task_id"] == task_id)
        assert row["state"] == "failed"
        assert "needs Airflow 3.3 or newer" in run.log(task_id, row["map_index"], try_number=1)
        pytest.xfail(f"{task_id} says that it needs Airflow 3.3")


def start(
    home: Path, port: int, config: Config, *, start: Any = airflow_server.start, **options: Any
) -> None:
    """Here LocalExecutor has a race, which tracking_executor.py describes."""
    (home / "config").mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("tracking_executor.py"), home / "config")
    core = {"executor": "tracking_executor.TrackingExecutor", **config.get("core", {})}
    start(home, port, {**config, "core": core}, **options)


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
    **options: Any,
) -> Run:
    """Airflow 3.1 answers before it has stored the run."""
    run = trigger(airflow, dag_id, *conf, **options)
    wait_for(lambda: run in airflow.runs(dag_id), "the run to be stored")
    return run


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
    sql = "SELECT clear_number FROM dag_run WHERE run_id = ?"
    before = run.airflow.query(sql, run.run_id)
    clear(run, *task_ids)
    # Airflow 3.1 answers before it has stored the change.
    wait_for(lambda: run.airflow.query(sql, run.run_id) != before, "the clear to be stored")


def answer(run: Run, task_id: str, option: str, map_index: int = -1) -> None:
    """Here a question waits in the triggerer."""
    run.wait_for_task(task_id, "deferred", map_index=map_index)
    path = f"{run._path}/taskInstances/{task_id}/{map_index}/hitlDetails"
    run.airflow.api("PATCH", path, {"chosen_options": [option]})
