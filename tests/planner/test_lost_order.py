"""Shapes in which a task could run too early, or run although its condition is false."""

import pytest

from dagwire import DagDef, TaskDef, for_each, repeat
from dagwire.testing import run
from tests.planner.shapes import add, decide, refused, upstream
from tests.serialization.compare import load


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("rule", ["none_failed", "all_done"])
@pytest.mark.parametrize(("value", "state"), [(True, "success"), (False, "skipped")])
def test_a_groups_condition_holds_for_a_later_task_whatever_its_rule(fused, rule, value, state):
    dag = DagDef("d")
    group = dag.group("publish", fused=fused).when(decide(dag, value))
    add(group, "announce", add(group, "join", add(group, "first"), trigger_rule=rule))
    add(dag, "last", group)
    load(dag)
    result = run(dag)
    assert {result[id].state for id in ("publish.join", "publish.announce", "last")} == {state}


def test_a_join_that_a_groups_condition_cannot_stop_is_refused():
    dag = DagDef("d")
    group = dag.group("publish").when(decide(dag, False))
    join = add(group, "join", add(group, "first"), trigger_rule="none_failed_min_one_success")
    assert upstream(dag, "publish.join") == {"publish.first"}
    join.depends_on(add(dag, "outside"))
    refused(dag, "could run although the when.. of group 'publish' is false")


def test_a_condition_on_a_group_of_alerts_is_refused():
    dag = DagDef("d")
    add(dag.group("alerts").when(decide(dag, False)), "page").on_failure()
    refused(dag, "never skips a teardown or an alert")


@pytest.mark.parametrize("role", ["teardown", "on_failure"])
def test_waiting_for_a_group_with_nothing_to_wait_for_is_refused(role):
    dag = DagDef("d")
    group = dag.group("cleanup").depends_on(add(dag, "work"))
    getattr(add(group, "drop"), role)()
    add(dag, "last", group)
    refused(dag, "nothing holds 'last' back")


@pytest.mark.parametrize("takes_the_setup", [False, True])
def test_a_teardown_waits_for_the_users_of_a_value_made_from_its_setup(takes_the_setup):
    dag = DagDef("d")
    cluster = add(dag, "create").setup()
    name = add(dag, "name", inputs=[cluster])
    add(dag, "delete", inputs=[name, cluster if takes_the_setup else 0]).teardown()
    add(dag, "export", add(dag, "train", inputs=[name]))
    assert "export" in upstream(dag, "delete")


def test_a_teardown_does_not_wait_for_what_takes_its_groups_result():
    dag = DagDef("d")
    group = dag.group("training")
    cluster = add(group, "create").setup()
    model = add(group, "train", inputs=[cluster])
    add(group, "delete", inputs=[cluster, model]).teardown()
    add(dag, "publish", inputs=[model])
    assert upstream(dag, "training.delete") == {"training.create", "training.train"}


def nodes() -> dict[str, list[int]]:
    return {"ids": [1, 2]}


def test_an_items_teardown_waits_for_the_items_work():
    dag = DagDef("d").add_task(cluster := TaskDef("create", nodes).setup())

    def body(group, node):
        add(group, "stop", inputs=[node]).teardown()
        return add(group, "use", inputs=[node])

    for_each(dag.group("nodes"), cluster.result.get(lambda each: each["ids"]), body)
    assert "nodes.use" in upstream(dag, "nodes.stop")


@pytest.mark.parametrize("unit", ["item", "pass"])
def test_a_repeated_teardown_of_a_shared_setup_is_refused(unit):
    dag = DagDef("d")
    cluster = add(dag, "create").setup()

    def body(group, value):
        add(group, "delete", inputs=[cluster]).teardown()
        return add(group, "train", inputs=[cluster, value])

    if unit == "item":
        for_each(dag.group("g"), [1, 2], body)
    else:
        repeat(dag.group("g"), 1, body, max_iterations=2)
    refused(dag, f"another {unit} could still need it")


def numbers() -> list[int]:
    return [1, 2]


def test_a_join_that_the_list_of_a_for_each_defeats_is_refused():
    dag = DagDef("d").add_task(listed := TaskDef("listed", numbers))
    branch = add(dag, "branch").when(decide(dag, False))
    rule = "none_failed_min_one_success"
    for_each(dag.group("g"), listed, lambda g, _: add(g, "join", branch, trigger_rule=rule))
    refused(dag, "'listed' lists its items, and always counts as the one success")
