"""A Dag with each kind of operator, really executed in memory, and compared with Airflow."""

import runpy
from datetime import UTC, datetime
from pathlib import Path

import pytest

from dagwire import testing
from dagwire._execution.inputs import from_stock
from tests.airflow.test_running import connection_to
from tools import postgres

DAG_FILE = Path(__file__).parents[1] / "dags" / "local" / "everything.py"
DATE = datetime(2026, 3, 1, tzinfo=UTC)
VARIABLES = {"region": "north", "api_token": "t0ken-of-the-test"}


def run_in_memory(warehouse):
    given = {"variables": VARIABLES, "connections": {"warehouse": warehouse}}
    dag = runpy.run_path(str(DAG_FILE))["dag"]
    return testing.run(dag, operators=True, logical_date=DATE, **given)


def by_instance(result):
    return {
        id + (f"[{index}]" if index >= 0 else ""): instance
        for id, task in result.tasks.items()
        for index, instance in [*enumerate(task.instances)] or [(-1, task)]
    }


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    if not postgres.is_available():
        pytest.skip("PostgreSQL is not installed")
    folder = tmp_path_factory.mktemp("warehouse") / "postgres"
    try:
        return by_instance(run_in_memory(postgres.start(folder)))
    finally:
        postgres.stop(folder)


@pytest.mark.parametrize(
    ("id", "value"),
    {
        "dates": "2026-03-01 2026-03-02 NORTH",
        "pulled": "2026-03-01 2026-03-02 NORTH b",
        "keys": "2 2",
        "sql": [[42, "2026-03-01"]],
        "joined": "a+b",
        "pair[2]": "B1",
        "count": 4,
        "item.double[0]": "aa",
        "retried": "second",
    }.items(),
)
def test_values(ended, id, value):
    assert (ended[id].state, ended[id].error, ended[id].encoded) == ("success", None, value)


def test_states(ended):
    assert {id: task.state for id, task in ended.items() if task.state != "success"} == {
        **dict.fromkeys(["right", "cut", "also_cut", "gives_up", "skips", "no_pair"], "skipped"),
        **dict.fromkeys(["slow", "item.check[1]"], "failed"),
        "item.double[1]": "upstream_failed",
    }


def test_an_alert_gets_the_masked_error_of_an_operator(ended):
    mapped, timed_out = ended["alert"].value
    assert mapped == "item.check[1] ValueError: refused ***"
    assert timed_out.startswith("slow[-1] AirflowTaskTimeout")


@pytest.mark.live
def test_airflow_gives_the_same_states_and_values(airflow):
    warehouse = connection_to(airflow.database.address)
    airflow.set_connection("warehouse", **warehouse)
    for key, value in VARIABLES.items():
        airflow.set_variable(key, value)
    # Airflow can fail a task that is rescheduled before the scheduler has seen it end.
    patient = DAG_FILE.read_text().replace("poke_interval=0.1", "poke_interval=10")
    deployed = airflow.deploy("everything.py", patient).wait()
    run = airflow.trigger("everything", logical_date=DATE)
    result = run_in_memory(warehouse)
    run.wait()
    deployed.remove()
    assert run.states() == {id: task.state for id, task in by_instance(result).items()}
    assert run.state == result.state
    for id, task in result.tasks.items():
        for index, instance in [*enumerate(task.instances)] or [(-1, task)]:
            stored, ours = from_stock(run.value(id, index)), instance.encoded
            if id == "alert":  # The timeout's message has the id of its process.
                stored, ours = ([line.split(", PID")[0] for line in v] for v in (stored, ours))
            assert stored == ours, id
