"""What cannot be expanded, fused or batched is refused with its cause, at a line of this file."""

import pytest

from dagwire import Asset, DagDef, DagError, each, for_each, repeat, testing
from tests.fusing.building import add, numbers, task, total

MISTAKES = {}


def mistake(message):
    def register(wire):
        MISTAKES[wire.__name__] = (wire, message)

    return register


def one_step(g, value):
    return task(g, add, value)


@mistake("its steps need the same queue: 'g.add' has 'gpu', and 'g.b' has the default")
def different_queues(dag):
    g = dag.group("g", fused=True)
    task(g, add, task(g, add, queue="gpu"), id="b")


@mistake("comes back: g -> add -> g")
def a_path_that_leaves_and_returns(dag):
    g = dag.group("g", fused=True)
    task(g, add, task(dag, add, task(g, add)), id="b")


@mistake("batch= on for_each() needs a fused group")
def a_batch_of_a_plain_group(dag):
    for_each(dag.group("g"), [1], one_step, batch=2)


@mistake("'add' has no batch=")
def concurrency_alone(dag):
    task(dag, add, each([1], concurrency=2))


@mistake("so batch= cannot split them")
def a_batch_inside_a_fused_group(dag):
    task(dag.group("g", fused=True), add, each([1], batch=2))


@mistake("batch must be a whole number of 1 or more, not 0")
def an_empty_batch(dag):
    task(dag, add, each([1], batch=0))


@mistake("one batch for all of its lists")
def two_batch_sizes(dag):
    task(dag, add, each([1], batch=2), each([1], batch=3))


@mistake("max_active_tis_per_dag allows")
def concurrency_over_a_limit(dag):
    task(dag, add, each([1], batch=2, concurrency=2), max_active_tis_per_dag=1)


@mistake("would update 'a' many times")
def an_outlet_in_a_batch(dag):
    task(dag, add, each([1], batch=2), outlets=[Asset("a")])


@mistake("needs to know which items of a failed batch succeeded")
def one_success_after_a_batch(dag):
    task(dag, total, task(dag, add, each([1], batch=2)), trigger_rule="one_success")


@mistake("needs to know whether the step 'g.a' was skipped")
def a_rule_on_one_of_two_exits(dag):
    g = dag.group("g", fused=True)
    task(dag, add, task(g, add, id="a"), trigger_rule="all_skipped")
    task(dag, add, task(g, add, id="b"), id="other")


@mistake("would part the setup 'g.add' from its other tasks")
def a_setup_apart_from_its_work(dag):
    task(dag, add, task(dag.group("g", fused=True), add).setup())


@mistake("can run without 'add', but with fail_fast=True")
def an_optional_upstream_with_fail_fast(dag):
    g = dag.config("fail_fast", True).group("g", fused=True)
    task(g, add, task(g, add), task(dag, add), id="b")


@mistake("'add' is outside group 'g', so it cannot use the item of 'g'")
def an_item_outside_its_group(dag):
    for_each(dag.group("g"), [1], lambda g, item: task(g, add, task(dag, add, item)))


@mistake("add() needs int | None for 'value', but the item of 'g' is list[int]")
def a_wrong_edge_from_an_item(dag):
    for_each(dag.group("g"), task(dag, numbers, each([1])), one_step)


@mistake("for_each() takes a list, but add() returns int")
def items_that_are_no_list(dag):
    for_each(dag.group("g"), task(dag, add), one_step)


@mistake("the body of for_each() must return a reference, not None")
def a_body_that_returns_nothing(dag):
    for_each(dag.group("g"), [1], lambda g, item: None)


@mistake("needs an empty group, and 'g' is already in use")
def a_group_with_tasks(dag):
    task(g := dag.group("g"), numbers)
    for_each(g, [1], one_step)


@mistake("joins group 'g' after its repeat() has ended")
def a_task_after_the_body(dag):
    repeat(g := dag.group("g"), 1, one_step, max_iterations=2)
    task(g, numbers)


@mistake("Airflow cannot run repeat() inside for_each()")
def a_loop_for_each_item(dag):
    for_each(dag.group("g"), [1], lambda g, n: repeat(g.group("h"), n, one_step, max_iterations=2))


@mistake("Airflow cannot map 'g.add' inside for_each()")
def mapping_for_each_item(dag):
    for_each(dag.group("g"), [[1]], lambda g, values: task(g, add, each(values)))


@mistake("the next pass of repeat() needs int, but numbers() returns list[int]")
def a_pass_that_changes_the_type(dag):
    repeat(dag.group("g"), task(dag, add), lambda g, n: task(g, numbers, n), max_iterations=2)


@mistake("until needs bool")
def a_condition_that_is_no_bool(dag):
    repeat(dag.group("g"), 1, one_step, until=lambda value: value, max_iterations=2)


@mistake("so it cannot use 'g.add', which runs in every pass")
def reading_a_pass_from_outside(dag):
    repeat(dag.group("g"), 1, one_step, max_iterations=2)
    task(dag, add, dag.tasks["g.add"])


@mistake("max_iterations must be a whole number of 1 or more, not True")
def a_limit_that_is_no_number(dag):
    repeat(dag.group("g"), 1, one_step, max_iterations=True)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_one_error_in_the_users_code(name):
    wire, message = MISTAKES[name]
    with pytest.raises(DagError) as raised:
        wire(dag := DagDef("d"))
        testing.run(dag)
    (problem,) = raised.value.problems
    assert message in problem.message
    assert "/tests/fusing/" in problem.span.path
