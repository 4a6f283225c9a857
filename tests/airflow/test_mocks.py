"""In memory an operator is its mock, and does to the run what it would do on Airflow."""

import pytest
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import TaskGroup, task

from dagwire import each, testing
from tests.serialization.compare import ours


def never():
    raise AssertionError("an operator's own code ran")


def bash(task_id, command="exit 1"):
    return BashOperator(task_id=task_id, bash_command=command)


def states(wire, **mocks):
    return {id: each.state for id, each in testing.run(ours(wire), mocks=mocks).tasks.items()}


def branches(f):
    choice = f.operator(lambda: task.branch(never).override(task_id="choose")())
    left = f.after(choice).override(id="left").number()
    right = f.after(choice).group("right").number()
    f.after(choice, left, right).override(id="join", trigger_rule="none_failed").number()


@pytest.mark.parametrize(
    ("choice", "skipped"),
    [
        ("left", {"right.number"}),
        ("right", {"left"}),
        (["left", "right.number"], set()),
        (None, {"left", "right.number", "join"}),
    ],
)
def test_a_mocked_branch_skips_the_other_branches_but_not_their_join(choice, skipped):
    found = states(branches, choose=choice)
    assert {id for id, state in found.items() if state != "success"} == skipped


def test_a_branch_that_chooses_no_task_fails():
    assert states(branches, choose="lefft")["choose"] == "failed"


@pytest.mark.parametrize(
    ("result", "everything", "wanted"),
    [(True, True, "success"), (False, True, "skipped"), (False, False, "success")],
)
def test_a_mocked_short_circuit_skips_as_far_as_airflows_does(result, everything, wanted):
    gate = task.short_circuit(task_id="gate", ignore_downstream_trigger_rules=everything)(never)

    def wire(f):
        following = f.after(f.operator(lambda: gate())).number()
        f.after(following).override(trigger_rule="all_done").add()

    found = states(wire, gate=result)
    assert (found["number"], found["add"]) == ("success" if result else "skipped", wanted)


def test_a_group_takes_one_mock_and_an_empty_operator_needs_none():
    def models():
        with TaskGroup("dbt") as group, TaskGroup("orders"):
            bash("run") >> bash("test")
        return group

    def wire(f):
        f.after(f.operator(models)).operator(lambda: EmptyOperator(task_id="end"))

    assert set(states(wire, dbt=None).values()) == {"success"}
    assert states(wire, dbt=None, **{"dbt.orders.test": ValueError})["end"] == "upstream_failed"


def test_a_mapped_operator_has_an_instance_for_each_item():
    def wire(f):
        sizes = f.expand.operator(lambda n: bash("sh", n), each([1, 2]), returns=int)
        f.expand.add(each(sizes), 1)

    assert testing.run(ours(wire), mocks={"sh": lambda n: n * 10})["add"].value == [11, 21]


def test_an_operator_that_its_factory_mapped_has_an_instance_for_each_result_in_its_mock():
    def mapped(commands):
        return BashOperator.partial(task_id="sh").expand(bash_command=commands)

    dag = ours(lambda f: f.expand.add(each(f.operator(mapped, f.numbers(), returns=int)), 1))
    assert testing.run(dag, mocks={"sh": [5, 6, 7]})["add"].value == [6, 7, 8]


def test_the_result_of_an_operator_with_no_declared_type_reaches_the_next():
    def wire(f):
        f.operator(lambda text: bash("second", text), f.operator(lambda: bash("first")))

    result = testing.run(ours(wire), mocks={"first": "ls", "second": lambda text: text * 2})
    assert result["second"].value == "lsls"


def test_mapping_under_all_done_takes_the_items_that_survived():
    def wire(f):
        some = f.expand.operator(lambda n: bash("sh", n), each([1, 0, 2]), returns=int)
        f.override(trigger_rule="all_done").expand.add(each(some), 0)

    assert testing.run(ours(wire), mocks={"sh": lambda n: 8 // n})["add"].value == [8, 4]
