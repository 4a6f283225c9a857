"""Assets, both ways with stock Dags, and one Dag starting another."""

import pytest

from dagwire import AssetEvent
from tests.conformance.dags.linked import RATES, UK
from tests.conformance.targets import OnAirflow, Start, read
from tools.local_airflow import wait_for

PARENT = Start("linked", "parent")
PRODUCER = Start("linked", "producer")
CONSUMER = Start(
    "linked",
    "consumer",
    scheduled={"triggering_events": [AssetEvent(RATES, {"gbp": 1.25}), AssetEvent(UK, {})]},
)

STOCK_PRODUCER = """\
from airflow.sdk import DAG, Asset, task

rates = Asset("{prefix}_rates", uri="s3://lake/{prefix}_rates/")

with DAG("{prefix}_stock_producer"):
    @task(outlets=[rates, Asset("{prefix}_uk")])
    def publish(outlet_events):
        outlet_events[rates].extra = {{"gbp": 1.25}}

    publish()
"""
STOCK_CONSUMER = """\
from airflow.sdk import DAG, Asset, task

orders = Asset("{prefix}_orders", uri="S3://lake/{prefix}_orders/?b=2&a=1")

with DAG("{prefix}_stock_consumer", schedule=orders):
    @task
    def woken(triggering_asset_events):
        return [event.extra for event in triggering_asset_events[orders]]

    woken()
"""


def deploy_stock(target, name, source):
    target.add_files({f"{target.named(name)}.py": source.format(prefix=target.prefix)})


def test_an_outlet_gets_one_event_with_its_extra_and_only_on_success(target):
    assert target.finished(PRODUCER).values["history"] == {
        "event": [True, {"rows": 3, "day": "2026-01-02"}, "publish"],
        "without emit": [{}],
        "later": [],
    }


def test_an_undeclared_outlet_fails_the_task_and_is_named(target):
    target.finished(PRODUCER).assert_failed("undeclared", target.named("orders"), "not an outlet")


def test_asset_state_belongs_to_the_asset_and_outlives_the_task(target):
    seen = target.finished(PRODUCER).values["watermark"]
    assert seen == ["datetime.date(2026, 1, 2)", "'-'", "'-'", "7", "'-'"]


def test_a_stock_dags_events_start_ours_which_sees_them_and_no_dates(target):
    if isinstance(target, OnAirflow):
        deploy_stock(target, "stock_producer", STOCK_PRODUCER)
        target.airflow.trigger(target.named("stock_producer"))
    assert target.finished(CONSUMER).values["woken"] == {
        "events": {"rates": {"gbp": 1.25}, "uk": {}},
        "dates": [None, None, None],
    }


def test_our_event_starts_a_stock_dag(server):
    server.finished(PRODUCER)  # That run counts the asset's events, so add none before it ends.
    deploy_stock(server, "stock_consumer", STOCK_CONSUMER)
    server.airflow.trigger(server.named("publisher"))
    (run,) = wait_for(lambda: server.airflow.runs(server.named("stock_consumer")), "a stock run")
    assert read(run).values["woken"][-1] == {"rows": 3, "day": "2026-01-02"}


def test_a_dag_starts_another_once_and_waits_for_it(target):
    assert target.finished(PARENT).values["wait"] == ["success", "datetime.date(2026, 1, 2)"]


@pytest.mark.parametrize("task_id", ["unknown_dag", "unknown_run"])
def test_an_unknown_dag_or_run_fails_the_task_and_is_named(target, task_id):
    missing = target.named("absent") if task_id == "unknown_dag" else "no-such-run"
    target.finished(PARENT).assert_failed(task_id, "DagNotFoundError", missing)
