"""Schedules of several parts, assets that Dags share, and the types between them."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pendulum
import pytest
from airflow import sdk
from airflow.sdk.definitions.timetables import assets, trigger
from airflow.serialization.serialized_objects import DagSerialization

from dagwire import Asset, AssetOrTime, Bundle, Context, DagDef, DagError, Partitions, TaskDef
from dagwire._packed.refusals import refusals
from dagwire._registry import plan_of
from dagwire._serialization import serialize_dag
from dagwire.airflow import to_dag
from dagwire.testing import run
from tests.serialization.compare import Step, assert_same, load, load_stock, ours

CRONS = ["@daily", "30 12 * * 1"]
SCHEDULES = {
    "crons": (CRONS, trigger.MultipleCronTriggerTimetable(*CRONS, timezone="UTC")),
    "partitions": (Partitions("@daily"), trigger.CronPartitionTimetable("@daily", timezone="UTC")),
    "asset or time": (
        AssetOrTime(Asset("a", group="g", extra={"k": [{"n": 1}]}) & Asset.ref("b"), "@daily"),
        assets.AssetOrTimeSchedule(
            assets=sdk.Asset("a", group="g", extra={"k": [{"n": 1}]}) & sdk.Asset.ref(name="b"),
            timetable=trigger.CronTriggerTimetable("@daily", timezone="UTC"),
        ),
    ),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_schedule(name):
    schedule, timetable = SCHEDULES[name]
    with sdk.DAG("oracle", schedule=timetable) as stock:
        Step(task_id="number", outlets=[sdk.Asset.ref(name="c"), sdk.Asset("d", extra={"n": {}})])
    outlets = [Asset.ref("c"), Asset("d", extra={"n": {}})]
    dag = ours(lambda f: f.override(outlets=outlets).number(), schedule=schedule)
    assert_same(dag, stock)
    assert load_stock(to_dag(dag)).timetable.serialize() == load_stock(stock).timetable.serialize()


@pytest.mark.parametrize("schedule", [[], ["@once"], ["@daily", "0 25 * * *"], Partitions("x")])
def test_a_bad_cron_is_refused_wherever_it_is(schedule):
    with pytest.raises(DagError, match="schedule"):
        ours(schedule=schedule)


@pytest.mark.parametrize(
    ("written", "port"),
    [("sftp://h/a", 22), ("ftp://h/a", 21), ("mssql://h/a/b/c", 1433), ("mongodb://h/a/b", 27017)],
)
def test_a_uri_gets_its_providers_default_port(written, port):
    assert Asset("a", written).uri == written.replace("//h", f"//h:{port}")


def test_catchup_by_default_does_not_break_a_dag_with_no_start_date(monkeypatch):
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT", "True")
    dag = ours(schedule="@daily")
    assert load(dag).catchup is to_dag(dag).catchup is False


def test_a_deadline_goes_to_airflow_and_a_light_bundle_refuses_it():
    callback = sdk.AsyncCallback("asyncio.sleep")
    alert = sdk.DeadlineAlert(sdk.DeadlineReference.DAGRUN_QUEUED_AT, timedelta(hours=1), callback)
    assert to_dag(ours(deadline=alert)).deadline == [alert]
    assert "deadline" in refusals(plan_of(ours(deadline=alert)))[0].message


@dataclass
class Batch:
    rows: int
    file: str = "a.csv"


@dataclass
class Rows:
    rows: int


@dataclass
class TextRows:
    rows: str


def publish(ctx: Context) -> None:
    ctx.emit(Asset[Batch]("orders"), extra=Batch(3))


def read(ctx: Context) -> list[Rows]:
    return [event.extra for event in ctx.events_of(Asset[Rows].ref("orders"))]


def producer():
    task = TaskDef("publish", publish).config("outlets", [Asset[Batch]("orders")])
    return DagDef("producer").add_task(task)


def consumer(asset):
    return DagDef("consumer").config("schedule", asset).add_task(TaskDef("read", read))


def test_a_typed_event_arrives_as_the_consumers_record():
    reader = consumer(Asset[Rows].ref("orders"))
    Bundle(producer(), reader)
    assert run(reader, triggering_events=run(producer()).asset_events)["read"].value == [Rows(3)]


@pytest.mark.parametrize(
    ("asset", "text"),
    [
        (Asset[TextRows]("orders"), r"does not fit at `\$.rows`"),
        (Asset("orders", "s3://lake/orders"), "shares its name or URI"),
        (Asset("other", "orders"), "shares its name or URI"),
        (Asset("orders", group="tables"), "two different groups"),
    ],
)
def test_dags_that_disagree_about_an_asset_are_refused(asset, text):
    with pytest.raises(DagError, match=text):
        Bundle(producer(), consumer(asset))


def count(batch: Batch) -> int:
    return batch.rows


def test_conf_is_ignored_where_airflow_is_set_to_ignore_it(monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DAG_RUN_CONF_OVERRIDES_PARAMS", "False")
    dag = DagDef("d").config("params", Batch(1))
    dag.add_task(TaskDef("count", count).inputs(dag.params))
    assert run(dag, params={"rows": 2})["count"].value == 1


@pytest.mark.parametrize("default", [[[{"n": 1}]], [{"n": 1}, None]], ids=str)
def test_a_default_that_airflow_would_garble_is_stored_whole_on_both_targets(default):
    @dataclass
    class Grid:
        rows: list[list[dict[str, int]] | dict[str, int] | None] = field(
            default_factory=lambda: default
        )

    dag = to_dag(ours(params=Grid))
    stored = json.loads(json.dumps(DagSerialization.to_dict(dag)))
    for loaded in (load(ours(params=Grid)), DagSerialization.from_dict(stored)):
        assert list(loaded.params.validate()["rows"]) == default
    assert f"{dag.params['rows']}" == f"{default}"


def test_nothing_that_postgresql_refuses_reaches_a_stored_dag():
    def work() -> None:
        """Splits on \0."""

    task = TaskDef("work", work).config("executor_config", {"limit": float("inf")})
    dag = DagDef("odd").add_task(task)
    for stored in (serialize_dag(plan_of(dag)), DagSerialization.to_dict(to_dag(dag))):
        assert "Splits on \\ufffd" in json.dumps(stored, allow_nan=False)


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"dagrun_timeout": timedelta.max},
        lambda: {"schedule": timedelta.max},
        lambda: {"end_date": datetime.max.replace(tzinfo=UTC)},
        lambda: {"schedule": Asset("x" * 1400)},
    ],
)
def test_a_value_that_airflow_cannot_store_or_load_is_refused(options):
    with pytest.raises(DagError, match=r"must be|bytes for its name"):
        ours(**options())


def test_a_schedule_is_the_same_whatever_the_clusters_settings(monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TIMEZONE", "Asia/Tokyo")
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS", "True")
    monkeypatch.setattr("airflow.settings.TIMEZONE", pendulum.timezone("Asia/Tokyo"))
    converted = DagSerialization.from_dict(
        DagSerialization.to_dict(to_dag(ours(schedule="@daily")))
    )
    for dag in (converted, load(ours(schedule="@daily"))):
        assert type(dag.timetable).__name__ == "CronTriggerTimetable"
        assert dag.timetable.serialize()["timezone"] == dag.timezone.name == "UTC"


def test_a_dag_is_started_by_its_twin_with_its_own_params_only(project):
    module = project.load("""
        from flow_ref import ChildRef, ParentRef

        @dataclass
        class Day:
            day: date

        @Builder.Dag(id="child", params=Day)
        class Child:
            @Builder.Task
            def show(self, day: Day) -> None:
                SEEN.append(day)

            @wiring
            def flow(f: ChildRef) -> None:
                f.show(f.params)

        @Builder.Dag
        class Parent:
            @Builder.Task
            def start(self, client: Client, how: int) -> None:
                client.trigger_dag(ChildRef, [Day(date(2026, 1, 2)), None, "text", Day(3)][how])

            @wiring
            def flow(f: ParentRef) -> None:
                f.expand.start(each([0, 1, 2, 3]))

        SEEN = []
    """)
    started = run(module.Parent, dags=[module.Child])["start"].instances
    assert [each.state for each in started] == ["success", "failed", "failed", "failed"]
    assert [str(seen.day) for seen in module.SEEN] == ["2026-01-02"]
