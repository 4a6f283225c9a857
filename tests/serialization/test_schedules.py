"""Schedules and time zones load as the stock timetables, and fire when those do."""

from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pendulum
import pytest
from airflow.sdk import DAG, CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.sdk.definitions.timetables._cron import CRON_PRESETS
from airflow.timetables.base import TimeRestriction

from dagwire import DagError, Intervals
from tests.serialization.compare import Step, assert_same, load, ours

CRON_FORMS = [
    "* * * * *",
    "30 2 * * *",
    "*/15 9-17 * * 1-5",
    "0,30 1-23/2 1,15 * *",
    "0 0 * JAN-MAR mon,fri",
    "0 0 L * *",
    "0 0 * * 5#2",
    "0 0 * * L5",
    "0 0 * * 7",
    "0 0 ? * 1",
    "0 0 29 2 *",
    "0 0 * * * 30",
    "@midnight",
    "@annually",
]
CRONS = [*CRON_PRESETS, *CRON_FORMS]
DELTAS = [timedelta(minutes=90), timedelta(days=7), timedelta(seconds=0.5)]
CHICAGO = datetime(2026, 3, 6, tzinfo=ZoneInfo("America/Chicago"))


def stock_dag(**options) -> DAG:
    with DAG("oracle", **options) as dag:
        Step(task_id="number")
    return dag


@pytest.mark.parametrize("schedule", [None, "@once", *CRONS, *DELTAS], ids=str)
def test_schedule(schedule):
    assert_same(ours(schedule=schedule), stock_dag(schedule=schedule))


def test_continuous():
    options = {"schedule": "@continuous", "max_active_runs": 1}
    assert_same(ours(**options), stock_dag(**options))


@pytest.mark.parametrize("cron", CRONS)
def test_cron_intervals(cron):
    stock = stock_dag(
        schedule=CronDataIntervalTimetable(cron, "America/Chicago"), start_date=CHICAGO
    )
    assert_same(ours(schedule=Intervals(cron), start_date=CHICAGO), stock)


@pytest.mark.parametrize("delta", DELTAS, ids=str)
def test_timedelta_intervals(delta):
    stock = stock_dag(schedule=DeltaDataIntervalTimetable(delta))
    assert_same(ours(schedule=Intervals(delta)), stock)


@pytest.mark.parametrize(
    "zone",
    [
        UTC,
        ZoneInfo("UTC"),
        ZoneInfo("Asia/Kolkata"),
        pendulum.timezone("Europe/Paris"),
        pendulum.FixedTimezone(3600),
        timezone(timedelta(hours=-3, minutes=-30)),
    ],
    ids=str,
)
def test_the_time_zone_defaults_to_the_start_dates(zone):
    options = {"schedule": "30 2 * * *", "start_date": datetime(2026, 1, 1, tzinfo=zone)}
    assert_same(ours(**options), stock_dag(**options))


def test_a_written_time_zone_wins_over_the_start_dates():
    dag = ours(schedule="@daily", timezone="America/Chicago", start_date=CHICAGO.astimezone(UTC))
    assert_same(dag, stock_dag(schedule="@daily", start_date=CHICAGO))


def first_run(schedule, earliest):
    timetable = load(ours(schedule=schedule, timezone="America/Chicago")).timetable
    restriction = TimeRestriction(pendulum.instance(earliest), None, catchup=True)
    return timetable.next_dagrun_info(last_automated_data_interval=None, restriction=restriction)


def test_cron_text_fires_at_its_time_and_covers_no_interval():
    run = first_run("0 6 * * *", CHICAGO)
    assert run.run_after == run.data_interval.start == run.data_interval.end
    assert run.run_after == CHICAGO.replace(hour=6)


def test_intervals_fire_when_their_period_has_ended():
    run = first_run(Intervals("0 6 * * *"), CHICAGO)
    assert run.data_interval.start == CHICAGO.replace(hour=6)
    assert run.run_after == run.data_interval.end == CHICAGO.replace(day=7, hour=6)


def test_a_time_that_the_clocks_skip_fires_an_hour_later():
    run = first_run("30 2 * * *", CHICAGO.replace(day=8))
    assert run.run_after.astimezone(CHICAGO.tzinfo).isoformat() == "2026-03-08T03:30:00-05:00"


@pytest.mark.parametrize(
    "options",
    [
        {"schedule": "@continuous"},
        {"schedule": "@continuous", "max_active_runs": 2},
        {"schedule": "@daily", "catchup": True},
        {"tags": ["x" * 101]},
    ],
    ids=str,
)
def test_what_airflow_refuses_is_refused_when_the_dag_is_built(options):
    with pytest.raises(ValueError):
        stock_dag(**options).validate()
    with pytest.raises(DagError):
        load(ours(**options))
