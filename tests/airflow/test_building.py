"""`to_dag`'s keyword arguments, its documentation, and what it refuses."""

import copy
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import pytest
from airflow.sdk import DAG

from dagwire import Asset, DagDef, DagError, TaskDef, each
from dagwire.airflow import _versions, to_dag


@dataclass
class Settings:
    region: str = "uk"


def load(rows: int = 0) -> str:
    """Loads the *rows*."""
    return "```".join(
        ["a", "b"],
    )


def dag_of(*tasks, **options):
    dag = DagDef("built")
    for name, value in options.items():
        dag.config(name, value)
    for task in tasks or [TaskDef("load", load)]:
        dag.add_task(task)
    return dag


def refusal(dag, **dag_kwargs):
    with pytest.raises(DagError) as caught:
        to_dag(dag, **dag_kwargs)
    (problem,) = caught.value.problems
    assert problem.span.path == __file__
    return str(problem)


def test_it_is_airflows_own_dag_located_in_the_callers_file():
    dag = to_dag(dag_of())
    assert (type(dag), dag.fileloc) == (DAG, __file__)


def test_keyword_arguments_reach_the_dag_and_replace_its_options():
    dag = to_dag(dag_of(tags=["old"], description="kept"), tags=["new"], on_failure_callback=print)
    assert (dag.tags, dag.description, dag.on_failure_callback) == ({"new"}, "kept", print)


def test_written_options_beat_default_args_which_reach_every_task():
    tasks = (
        TaskDef("written", load).config("retries", 1),
        TaskDef("plain", load),
        TaskDef("mapped", load).inputs(each([1])),
    )
    dag = to_dag(dag_of(*tasks), default_args={"retries": 5})
    assert [dag.get_task(task.id).retries for task in tasks] == [1, 5, 5]


def test_a_custom_timetable_is_used_as_it_is():
    from airflow.timetables.events import EventsTimetable

    timetable = EventsTimetable([])
    assert to_dag(dag_of(schedule="@daily"), schedule=timetable).timetable is timetable


def test_a_start_date_given_to_to_dag_brings_its_zone_unless_one_was_written():
    start = datetime(2026, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert to_dag(dag_of(), start_date=start).timezone.name == "Asia/Tokyo"
    assert to_dag(dag_of(), default_args={"start_date": start}).timezone.name == "Asia/Tokyo"
    assert to_dag(dag_of(timezone="UTC"), start_date=start).timezone.name == "UTC"


def test_a_tasks_documentation_is_its_docstring_and_its_source():
    assert to_dag(dag_of()).get_task("load").doc_md == (
        "Loads the *rows*.\n\n```python\ndef load(rows: int = 0) -> str:\n"
        '    "..."\n    return "...".join(\n        ["...", "..."],\n    )\n```'
    )


def test_written_documentation_is_shown_as_written():
    dag = to_dag(dag_of(TaskDef("load", load).config("doc_md", "Mine.")))
    assert dag.get_task("load").doc_md == "Mine."


def test_tasks_with_the_same_options_share_nothing_that_a_policy_could_change():
    tasks = [TaskDef(name, load).config("outlets", [Asset("rows")]) for name in "ab"]
    first, second = to_dag(dag_of(*tasks, params=Settings)).tasks
    first.outlets.clear()
    first.on_failure_callback.append(print)
    first.executor_config["image"] = "other"
    first.params["region"] = "us"
    first >> second
    assert (len(second.outlets), second.on_failure_callback, second.executor_config) == (1, [], {})
    assert (second.params["region"], second.downstream_task_ids) == ("uk", set())


def test_a_long_dag_can_be_copied_as_airflow_does_to_run_part_of_it():
    tasks = [TaskDef("t0", load)]
    for number in range(1, 2000):
        tasks.append(TaskDef(f"t{number}", load).depends_on(tasks[-1]))
    assert len(copy.deepcopy(to_dag(dag_of(*tasks))).tasks) == 2000


@pytest.mark.parametrize(
    ("dag_kwargs", "message"),
    [
        ({"dag_id": "other"}, "build(id=...)"),
        ({"params": {"a": 1}}, "add them to Settings"),
        ({"default_args": {"do_xcom_push": False}}, "task_defaults"),
        ({"default_args": {"trigger_rule": "all_done"}}, "task_defaults"),
        ({"default_args": {"multiple_outputs": True}}, "ref.get"),
        ({"default_args": {"pool_slots": 0}}, "Airflow refuses task 'load'"),
        ({"default_args": ["retries"]}, "Airflow refuses Dag 'built'"),
        ({"shedule": None}, "unexpected keyword argument 'shedule'"),
    ],
)
def test_a_keyword_that_cannot_be_honoured_is_refused(dag_kwargs, message):
    assert message in refusal(dag_of(params=Settings), **dag_kwargs)


def test_fail_fast_as_a_keyword_still_refuses_an_alert():
    dag = dag_of(TaskDef("load", load), TaskDef("alert", load).on_failure())
    assert "Airflow refuses task 'alert'" in refusal(dag, fail_fast=True)


def test_what_is_not_a_dag_is_refused():
    assert "Settings is not a Dag" in refusal(Settings)


def test_an_option_that_airflow_lacks_names_the_version_that_has_it(monkeypatch):
    monkeypatch.setattr(_versions, "INSTALLED", (3, 1))
    task = TaskDef("t", load).config("retry_exponential_backoff", 1.5)
    assert "needs Airflow 3.2 or newer, and this is 3.1" in refusal(dag_of(task))


def test_a_field_named_like_a_newer_feature_is_not_refused(monkeypatch):
    def state_of(row: Any = None) -> str:
        return row.task_state

    monkeypatch.setattr(_versions, "INSTALLED", (3, 2))
    assert to_dag(dag_of(TaskDef("t", state_of))).task_ids == ["t"]


def test_backoff_by_two_works_on_every_version():
    dag = to_dag(dag_of(TaskDef("load", load).config("retry_exponential_backoff", 2)))
    assert dag.get_task("load").retry_exponential_backoff


def test_without_airflow_the_import_says_what_is_missing():
    code = "import sys; sys.modules['airflow'] = None; import dagwire.airflow"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "dagwire.airflow needs Apache Airflow 3.1 or newer" in done.stderr


def test_tasks_with_the_same_settings_equal_one_made_alone_and_share_nothing():
    def converted(*ids):
        tasks = [TaskDef(id, load).config("retries", 2) for id in ids]
        defaults = {"executor_config": {"size": 1}, "on_failure_callback": [print]}
        return to_dag(dag_of(*tasks, params=Settings), default_args=defaults)

    first, second = converted("first", "second").tasks
    ours, alone = (
        {name: repr(value) for name, value in vars(task).items() if "kwargs" not in name}
        for task in (second, converted("second").tasks[0])
    )
    assert ours.keys() == alone.keys()
    assert {name for name in ours if ours[name] != alone[name]} <= {"task_group"}
    second.params["region"] = "fr"
    second.executor_config["size"] = 2
    second.on_failure_callback.clear()
    assert (first.params["region"], first.executor_config) == ("uk", {"size": 1})
    assert first.on_failure_callback == [print]
