"""The run in memory does not lie. `python -m tests.conformance.campaign` tries many more graphs."""

from copy import copy

import pytest

from dagwire import DagDef, TaskDef
from dagwire._registry import plan_of
from tests.conformance.agreement import compare
from tests.conformance.airflow_rules import state_instead_of_running
from tests.conformance.dags.random_graphs import RandomGraph
from tests.conformance.dags.seeds import SEEDS
from tests.conformance.targets import Memory, Start, dags

GRAPHS = [Start("random_graphs", f"random_{seed}") for seed in SEEDS]


@pytest.mark.parametrize("start", GRAPHS, ids=lambda start: start.dag)
def test_states_values_and_the_runs_state_are_those_of_memory(server, start):
    memory = Memory()
    plan = plan_of(dags(start.module)[memory.named(start.dag)])
    assert compare(plan, memory.finished(start), server.finished(start)).differences == []


def verdict(second_fate, **on_airflow):
    """Of `join`, below a failed task and a second one, and `last`, below `join`."""

    def task(task_id, fate):
        return TaskDef(task_id, RandomGraph().number).inputs(fate, 1, [])

    first, second = task("first", "fail"), task("second", second_fate)
    join = task("join", "ok").depends_on(first, second)
    dag = DagDef("race").add_task(first).add_task(second).add_task(join)
    plan = plan_of(dag.add_task(task("last", "ok").depends_on(join)))
    memory = Memory().run(dag, Start("", "race"))
    airflow = copy(memory)
    airflow.state = on_airflow.pop("run", memory.state)
    airflow.states = memory.states | on_airflow
    return compare(plan, memory, airflow)


def test_airflows_own_race_is_allowed_with_what_follows_from_it():
    assert verdict("skip", join="skipped", last="skipped", run="success") == ([], ["join"])


@pytest.mark.parametrize(
    ("second_fate", "on_airflow"),
    [
        ("ok", {"join": "skipped"}),
        ("skip", {"join": "success"}),
        ("skip", {"last": "skipped"}),
        ("skip", {"run": "success"}),
    ],
    ids=str,
)
def test_no_other_difference_is_allowed(second_fate, on_airflow):
    (difference,) = verdict(second_fate, **on_airflow).differences
    assert next(iter(on_airflow)) in difference


def test_the_reasons_come_from_airflows_own_rules():
    assert state_instead_of_running("all_success", ["success"]) is None
    assert state_instead_of_running("all_success", ["success", "skipped"]) == "skipped"
    assert state_instead_of_running("one_success", ["failed", "skipped"]) == "upstream_failed"
