"""What only Airflow's scheduler can show: a partition's key, typed events, and a deadline."""

import contextlib

import pytest

from tests.live.deadlines import assert_both_callbacks_ran, late_source
from tools.airflow_client import wait_for
from tools.local_airflow import pack

pytestmark = pytest.mark.live

LINKED = """\
from dataclasses import dataclass
from datetime import date

from dagwire import Asset, AssetOrTime, Bundle, Context, DagDef, Partitions, TaskDef


@dataclass
class Batch:
    day: date


ORDERS = Asset[Batch].ref("{name}_orders")


def key(ctx: Context) -> str | None:
    return ctx.partition_key


def publish(ctx: Context) -> None:
    ctx.emit(ORDERS, Batch(date(2026, 1, 2)))


def read(ctx: Context) -> list[int]:
    return [event.extra.day.day for event in ctx.events_of(ORDERS)]


def dag(id, task, **options):
    made = DagDef("{name}_" + id).add_task(task)
    for option, value in options.items():
        made.config(option, value)
    return made


DAY = dict(start_date="2026-01-02T00:00:00Z", end_date="2026-01-02T12:00:00Z", catchup=True)
DAGS = [
    dag("parts", TaskDef("key", key), schedule=Partitions("@daily"), timezone="UTC", **DAY),
    dag("owner", TaskDef("key", key).config("outlets", [Asset(ORDERS.name, "s3://a/{name}")])),
    dag("producer", TaskDef("publish", publish).config("outlets", [ORDERS])),
    dag("consumer", TaskDef("read", read), schedule=AssetOrTime(ORDERS, ["0 0 29 2 *"])),
]
bundle = Bundle(*DAGS)
"""
CONVERTED = """
from dagwire.airflow import to_dag  # A Dag file for Airflow.

converted = [to_dag(each) for each in DAGS]
"""


@contextlib.contextmanager
def deployed(airflow, name, content):
    deployment = airflow.deploy(name, content)
    try:
        yield deployment.wait()
    finally:
        deployment.remove()


@pytest.mark.parametrize("target", ["bundle", "to_dag"])
def test_a_partition_has_its_key_and_an_event_its_type(airflow, tmp_path, target):
    name = f"scheduling_{target}"
    file, content = f"{name}.py", LINKED.format(name=name) + CONVERTED
    if target == "bundle":
        (project := tmp_path / "project").mkdir()
        (project / "pyproject.toml").write_text('[project]\nname = "linked"\nversion = "0"\n')
        (project / file).write_text(LINKED.format(name=name))
        file, content = name, pack(project, tmp_path / name)

    def first_run(dag_id):
        return wait_for(lambda: airflow.runs(f"{name}_{dag_id}"), dag_id)[0].wait()

    with deployed(airflow, file, content):
        assert first_run("parts").value("key") == "2026-01-02T00:00:00"
        assert airflow.trigger(f"{name}_producer").wait().state == "success"
        assert first_run("consumer").value("read") == [2]


def test_a_deadline_calls_back_for_a_late_run(airflow, tmp_path):
    """tests/carrying/test_live.py has the same for a bundle."""
    ending = "from dagwire.airflow import to_dag\n\ndag = to_dag(late)\n"
    with deployed(airflow, "late_run.py", late_source("late_run", tmp_path / "mark", ending)):
        assert_both_callbacks_ran(airflow.trigger("late_run"), tmp_path / "mark")
