"""What a bundle cannot have: `airflow dags test`, policies, listeners and an XCom backend."""

import json
import subprocess
import sys

import pytest

from tools.airflow_server import database_only

DAG = """\
from datetime import UTC, datetime
from dagwire import Client, Context, DagDef, DagNotFoundError, Defer, TaskDef, each
from dagwire.airflow import to_dag

def produce() -> list[dict[str, str]]:
    return [{"__classname__": "a.B", "__version__": "1"}, {"plain": "{{ ds }}"}]

def echo(item: dict[str, str]) -> dict[str, str]:
    return item

def wait(ctx: Context) -> bool:
    if ctx.event is None:
        moment = datetime(2020, 1, 1, tzinfo=UTC)
        path = "airflow.providers.standard.triggers.temporal.DateTimeTrigger"
        raise Defer(path, {"moment": moment})
    return False

def finish(client: Client, items: list[dict[str, str]]) -> None:
    assert items == produce()
    try:
        client.get_dag_run_state("nowhere", "never")
    except DagNotFoundError:
        return
    raise AssertionError("an unknown run was found")

first = TaskDef("produce", produce)
mapped = TaskDef("echo", echo).inputs(each(first.result))
waited = TaskDef("wait", wait)
dag = DagDef("tested").add_task(first).add_task(mapped).add_task(waited)
dag.add_task(TaskDef("finish", finish).inputs(mapped))
dag.add_task(TaskDef("never", produce).when(waited))
tested = to_dag(dag)
"""

POLICIES = """\
def dag_policy(dag):
    for task in dag.tasks:
        task.owner = "dag policy"

def task_policy(task):
    task.queue = f"for {task.task_type}"
"""

PLUGIN = """\
import json, os, sys
from airflow.listeners import hookimpl
from airflow.plugins_manager import AirflowPlugin

@hookimpl
def on_task_instance_success(previous_state, task_instance):
    task = task_instance.task
    with open(os.path.join(os.environ["AIRFLOW_HOME"], "heard"), "a") as file:
        print(json.dumps([task.task_id, task.owner, task.queue]), file=file)

class Ears(AirflowPlugin):
    name = "ears"
    listeners = [sys.modules[__name__]]
"""

SETTINGS = """\
[core]
xcom_backend = airflow.providers.common.io.xcom.backend.XComObjectStorageBackend
[common.io]
xcom_objectstorage_path = file://{home}/xcoms
xcom_objectstorage_threshold = 0
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """An Airflow home, with no server, in which `airflow dags test` has succeeded."""
    home = tmp_path_factory.mktemp("home")
    for name, text in {
        "airflow.cfg": SETTINGS.format(home=home),
        "dags/tested.py": DAG,
        "config/airflow_local_settings.py": POLICIES,
        "plugins/ears.py": PLUGIN,
    }.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    with database_only(home) as environment:
        command = [sys.executable, "-m", "airflow", "dags", "test", "tested"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
    return home


@pytest.fixture
def heard(home):
    return [json.loads(line) for line in (home / "heard").read_text().splitlines()]


def test_dags_test_maps_defers_and_branches_and_a_listener_hears_each_task(heard):
    assert sorted(task_id for task_id, _, _ in heard) == [
        *("echo", "echo", "finish", "produce", "wait")
    ]


def test_cluster_policies_reach_our_tasks(heard):
    assert {(owner, queue) for _, owner, queue in heard} == {("dag policy", "for DagwireTask")}


def test_a_custom_xcom_backend_holds_the_values(home):
    stored = [path.read_text() for path in (home / "xcoms").rglob("*") if path.is_file()]
    assert {"plain": "{{ ds }}"} in map(json.loads, stored)
