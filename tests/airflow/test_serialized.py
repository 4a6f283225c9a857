"""Airflow's scheduler cannot tell `to_dag`'s Dag from the bundle's or from the stock one."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal
from zoneinfo import ZoneInfo

import pytest
from airflow.sdk import DAG

from dagwire import Asset, Builder, DagError, Intervals, each
from dagwire._serialization.dag import SOURCE_HEADING
from dagwire.airflow import to_dag
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS
from tests.serialization.compare import describe_dag, describe_task, load, load_stock, ours
from tests.serialization.test_random_graphs import Twice

ORDERS, RATES, STOCK = Asset("orders", uri="s3://lake/orders"), Asset("rates"), Asset("stock")
SAMPLES = {
    "str": "sample",
    "int": 3,
    "float": 1.5,
    "duration": timedelta(minutes=7),
    "datetime": datetime(2026, 1, 1, tzinfo=ZoneInfo("Europe/Paris")),
    "strings": ["b", "a"],
}


def described(dag):
    tasks = {task_id: describe_task(task) for task_id, task in dag.task_dict.items()}
    for task in tasks.values():
        if "```python" in (task["doc_md"] or ""):  # Only `to_dag` adds the source.
            task["doc_md"] = task["doc_md"].partition("```python")[0].strip() or None
    doc = (dag.doc_md or "").partition(SOURCE_HEADING)[0].strip() or None
    return tasks, describe_dag(dag) | {"default_args": None, "doc_md": doc}


def assert_like_the_bundle(dag, **dag_kwargs):
    assert described(load_stock(to_dag(dag, **dag_kwargs))) == described(load(dag))


def values_of(option):
    return {"bool": [True, False], "choice": option.choices}.get(option.kind) or [
        SAMPLES[option.kind]
    ]


def cases(fields):
    return [
        (option.name, value)
        for option in fields.values()
        if option.kind != "virtual"
        for value in values_of(option)
        if value != "all_done_setup_success"  # Only a teardown has it.
    ]


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_match_the_stock_dag_and_the_bundle(seed):
    stock = DAG("oracle")

    def wire(f):
        twice = Twice(seed, f, stock)
        with stock:
            for _ in range(twice.random.randint(1, 15)):
                if twice.random.random() < 0.3:
                    twice.group()
                else:
                    twice.task(twice.open_scope())

    try:
        dag = ours(wire)
    except DagError as error:  # tests/serialization compares these with Airflow's own warning.
        assert "is in a cycle" in str(error)
        return
    assert described(load_stock(to_dag(dag))) == described(load_stock(stock))
    assert_like_the_bundle(dag)


@pytest.mark.filterwarnings("ignore:Setting email")
@pytest.mark.parametrize(("name", "value"), cases(TASK_FIELDS))
def test_every_task_option_on_plain_copied_and_mapped_tasks(name, value):
    def wire(f):
        f = f.after(f.override(id="first").number())  # A trigger rule needs something to watch.
        f.override(**{name: value}).number()
        f.override(id="again", **{name: value}).number()
        f.override(**{name: value}).expand.add(each([1, 2]))

    # Airflow keeps the email switches only where there is an address.
    assert_like_the_bundle(ours(wire), default_args={"email": "ops@example.com"})


@pytest.mark.parametrize(("name", "value"), cases(DAG_FIELDS))
def test_every_dag_option(name, value):
    assert_like_the_bundle(ours(**{"start_date": datetime(2025, 1, 1, tzinfo=UTC), name: value}))


@pytest.mark.parametrize(
    "options",
    [
        {"schedule": "@daily"},
        {"schedule": "@once"},
        {"schedule": "@continuous", "max_active_runs": 1},
        {"schedule": "30 2 * * *", "timezone": "America/Chicago"},
        {
            "schedule": "0 1 * * *",
            "start_date": datetime(2026, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo")),
        },
        {
            "schedule": "0 1 * * *",
            "start_date": datetime(2026, 1, 1, tzinfo=timezone(timedelta(hours=2))),
        },
        {"schedule": timedelta(hours=6)},
        {"schedule": Intervals("@hourly"), "timezone": "Europe/Paris"},
        {"schedule": Intervals(timedelta(days=1))},
        {"schedule": ORDERS},
        {"schedule": ORDERS & (RATES | STOCK)},
    ],
    ids=lambda options: str(options["schedule"]),
)
def test_schedules(options):
    assert_like_the_bundle(ours(**options))


@dataclass
class Settings:
    day: date
    region: Literal["uk", "us"] = "uk"
    sizes: list[int] = field(default_factory=lambda: [1, 2])


def test_params_roles_assets_and_links_between_groups():
    def wire(f):
        created = f.setup.number()
        first = f.group("first")
        first.override(inlets=[RATES], outlets=[ORDERS]).add(created)
        second = f.after(first, label="then").group("second")
        second.group("inner").expand.add(each(f.params.get(lambda p: p.sizes)))
        f.after(second).override(id="remove").teardown.add(created)
        f.on_failure.documented()

    assert_like_the_bundle(ours(wire, params=Settings, task_defaults=Builder.Task(retries=2)))
