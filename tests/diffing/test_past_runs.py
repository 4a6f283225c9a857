"""The count of runs that a change of schedule starts."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from airflow.sdk import DAG, BaseOperator, CronPartitionTimetable, MultipleCronTriggerTimetable
from airflow.serialization.serialized_objects import DagSerialization
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from pendulum import datetime as zoned

from tests.diffing.projects import SALES, between, changes
from tools.airflow_client import wait_for

NOW = datetime(2025, 4, 10, 14, 30, tzinfo=UTC)
ZONE = "Europe/Paris"  # Its clocks changed on 30 March.
SCHEDULES = {
    "None": None,
    "'@once'": "@once",
    "'30 2 * * *'": "30 2 * * *",
    "'@weekly'": "@weekly",
    "'0 */6 * * *'": "0 */6 * * *",
    "dt.timedelta(hours=31)": timedelta(hours=31),
    "Intervals('@daily')": CronDataIntervalTimetable("@daily", ZONE),
    "Intervals(dt.timedelta(hours=9))": DeltaDataIntervalTimetable(timedelta(hours=9)),
    "['0 1 * * *', '0 9 * * 1']": MultipleCronTriggerTimetable(
        "0 1 * * *", "0 9 * * 1", timezone=ZONE
    ),
    "Partitions('@daily')": CronPartitionTimetable("@daily", timezone=ZONE),
}


def sales(options, id="sales"):
    text = SALES.replace('id="sales"', f'id="{id}", {options}').replace("sales_ref", f"{id}_ref")
    return "import datetime as dt\n" + text


def march(schedule, day=20, catchup=True):
    start = f"start_date=dt.datetime(2025, 3, {day}), timezone={ZONE!r}"
    return f"schedule={schedule}, {start}, catchup={catchup}"


def runs_by_airflow(schedule, last):
    start = zoned(2025, 3, 20, tz=ZONE)
    with DAG("oracle", schedule=SCHEDULES[schedule], start_date=start, catchup=True) as dag:
        BaseOperator(task_id="task")
    stored, runs = DagSerialization.from_dict(DagSerialization.to_dict(dag)), []
    while (last := stored.next_dagrun_info(last_automated_run_info=last)) and last.run_after <= NOW:
        runs.append(last)
    return runs


@time_machine.travel(NOW, tick=False)
def test_the_count_is_what_airflows_dag_would_schedule(cli, capfd):
    olds = ["None", "dt.timedelta(hours=31)", "Intervals('@daily')"]
    pairs = [(old, new) for old in olds for new in SCHEDULES if old != new]
    wanted = {}
    for number, (old, new) in enumerate(pairs):
        id = f"dag{number}"
        cli.write(f"old/{id}.py", sales(march(old), id))
        cli.write(f"new/{id}.py", sales(march(new), id))
        # A partitioned Dag goes on from its latest run that has a partition.
        history = [] if "Partitions" in new else runs_by_airflow(old, None)
        if runs := runs_by_airflow(new, history[-1] if history else None):
            wanted[id] = len(runs)
    capfd.readouterr()  # Airflow has logged each step.
    found = changes(cli, "old", "new")
    counts = {dag: int(re.search(r"\d+", text)[0]) for dag, _, text, breaks in found if breaks}
    assert counts == wanted
    assert len(set(wanted.values())) > 8


@time_machine.travel(NOW, tick=False)
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ({"catchup": False}, {}, "starts 22 past runs if it has never run"),
        ({}, {"day": 10}, "starts 32 past runs if it has never run"),
        ({}, {"day": 25}, None),
        ({}, {"catchup": False}, None),
        ({"catchup": False}, {"catchup": False, "day": 1}, None),
    ],
)
def test_reaching_further_back_is_breaking(cli, old, new, said):
    found = between(cli, sales(march("'@daily'", **old)), sales(march("'@daily'", **new)))
    assert found
    assert [text.split(";")[0] for *_, text, breaks in found if breaks] == [said] * bool(said)


def test_without_airflow_runs_that_cannot_be_counted_are_still_breaking(cli, monkeypatch):
    monkeypatch.setattr("dagwire_codegen.dag_files.loader.find_spec", lambda name: None)
    later = between(cli, sales(march("'@daily'")), sales(march("'@daily'", day=25)))
    assert [breaks for *_, breaks in later] == [False]
    first = between(cli, sales(march("None")), sales(march("'@daily'")))[0]
    assert first[2:] == (
        "may start past runs, which were not counted: `Airflow is not installed`",
        True,
    )


STOCK = """\
import datetime as dt
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
with DAG("diff_catchup", schedule={!r}, start_date={}, catchup=True, is_paused_upon_creation=False):
    EmptyOperator(task_id="task")
"""


@pytest.mark.live
def test_a_real_scheduler_creates_as_many_runs(cli, airflow):
    start = (datetime.now(UTC) - timedelta(days=12, hours=12)).replace(second=0, microsecond=0)
    written = f"dt.datetime.fromisoformat({start.isoformat()!r})"
    daily = f"{start.minute} {start.hour} * * *"
    weekly = f"{daily[:-1]}{start.isoweekday() % 7}"
    old, new = (STOCK.format(cron, written) for cron in (weekly, daily))
    (said,) = [text for *_, text, breaks in between(cli, old, new, "dag.py") if breaks]

    def runs_when_caught_up(cron):
        sql = "SELECT * FROM dag WHERE dag_id = 'diff_catchup' AND timetable_summary = ?"
        for row in airflow.query(
            f"{sql} AND next_dagrun_create_after > ?", cron, datetime.now(UTC)
        ):
            return len(airflow.runs(row["dag_id"]))
        return None

    deployment = airflow.deploy("diff_catchup.py", old).wait()
    try:
        before = wait_for(lambda: runs_when_caught_up(weekly), "the weekly runs")
        airflow.deploy("diff_catchup.py", new)
        after = wait_for(lambda: runs_when_caught_up(daily), "the daily runs")
    finally:
        deployment.remove()
    assert said.startswith(f"starts {after - before} past runs after its latest one")
    assert (before, after) == (2, 7)
