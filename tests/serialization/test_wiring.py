"""Each row of the wiring table loads as the stock program beside it does."""

from dataclasses import dataclass, field

import pytest
from airflow.sdk import DAG, Label, Param, TaskGroup

from dagwire import DagDef, DagError, TaskDef, each, gather, variable
from tests.serialization.compare import Decider, Step, assert_same, load, ours


def steps(*task_ids):
    return [Step(task_id=task_id) for task_id in task_ids]


def named(f, task_id):
    return f.override(id=task_id).number()


def test_calls_are_edges_and_literals_and_variables_are_not():
    def wire(f):
        number = f.number()
        f.override(id="last").add(f.add(number, 2), number)
        f.override(id="alone").add(variable("limit", int, default=1))

    with DAG("oracle") as stock:
        number, add, last, _ = steps("number", "add", "last", "alone")
        number >> add >> last
        number >> last
    assert_same(ours(wire), stock)


def test_the_object_surface():
    def extract() -> int:
        return 1

    def scale(value: int, rate: float) -> float:
        return value * rate

    first = TaskDef("extract", extract).config("retries", 2)
    second = TaskDef("scale", scale).inputs(first, 0.9)
    third = TaskDef("audit", extract).depends_on(second)
    dag = DagDef("orders").config("schedule", "@daily")
    with DAG("orders", schedule="@daily") as stock:
        Step(task_id="extract", retries=2) >> Step(task_id="scale") >> Step(task_id="audit")
    assert_same(dag.add_task(first).add_task(second).add_task(third), stock)


def test_after_with_a_label():
    with DAG("oracle") as stock:
        a, b, add = steps("a", "b", "add")
        [a, b] >> Label("ok") >> add
    assert_same(ours(lambda f: f.after(named(f, "a"), named(f, "b"), label="ok").add()), stock)


def test_gather_and_get():
    def wire(f):
        f.total(gather([f.number(), f.table().get(lambda table: table["rows"][0]), 3]))

    with DAG("oracle") as stock:
        steps("number", "table") >> Step(task_id="total")
    assert_same(ours(wire), stock)


@pytest.mark.parametrize("label", [None, "ok"])
def test_nested_groups_between_tasks(label):
    def wire(f):
        outer = f.after(named(f, "first"), label=label).group("outer")
        inner = outer.group("inner")
        inner.add(outer.number())
        inner.flag()
        f.after(outer, label=label).override(id="last").number()

    with DAG("oracle") as stock:
        first, last = steps("first", "last")
        with TaskGroup("outer") as outer:
            number = Step(task_id="number")
            with TaskGroup("inner"):
                number >> Step(task_id="add")
                Step(task_id="flag")
        outer.set_upstream(first, edge_modifier=label and Label(label))
        outer.set_downstream(last, edge_modifier=label and Label(label))
    assert_same(ours(wire), stock)


@pytest.mark.parametrize("label", [None, "ok"])
def test_a_group_after_a_group(label):
    def fill(group):
        group.add(group.number())
        group.flag()
        return group

    def stock_group(name):
        with TaskGroup(name) as group:
            number, add, _ = steps("number", "add", "flag")
            number >> add
        return group

    with DAG("oracle") as stock:
        stock_group("a").set_downstream(stock_group("b"), edge_modifier=label and Label(label))
    assert_same(ours(lambda f: fill(f.after(fill(f.group("a")), label=label).group("b"))), stock)


def test_after_a_group_follows_its_work_and_not_its_teardown():
    def wire(f):
        group = f.group("g")
        made = group.setup.number()
        group.after(group.add(made)).teardown.override(id="delete").add(made)
        f.after(group).flag()

    with DAG("oracle") as stock:
        with TaskGroup("g") as group:
            number, add, delete = steps("number", "add", "delete")
            number >> add >> delete.as_teardown(setups=number)
        group >> Step(task_id="flag")
    assert_same(ours(wire), stock)


def test_mapping_chains_cross_products_and_reducers():
    def wire(f):
        crossed = f.expand.add(each(f.numbers()), each([10, 20]))
        f.total(f.override(id="again").expand.add(each(crossed), f.number()))

    with DAG("oracle") as stock:
        numbers, number, total = steps("numbers", "number", "total")
        crossed = Step.partial(task_id="add").expand(a=numbers.output, b=[10, 20])
        number >> Step.partial(task_id="again").expand(a=crossed.output) >> total
    assert_same(ours(wire), stock)


@pytest.mark.parametrize("records", [[], [{"__type": "dag", "__var": "{{ ds }}"}, {}]])
def test_mapping_over_literal_objects(records):
    with DAG("oracle") as stock:
        Step.partial(task_id="keep").expand(record=records)
    assert_same(ours(lambda f: f.expand.keep(each(records))), stock)


@dataclass
class Settings:
    sizes: list[int] = field(default_factory=lambda: [1])


SETTINGS = {"sizes": Param([1], type="array", items={"type": "integer"})}


def added_task(dag, *written):
    (task_id,) = set(load(dag).task_dict) - set(written)
    return task_id, load(dag).task_dict[task_id].doc_md


def test_mapping_over_a_param_goes_through_one_added_task():
    dag = ours(lambda f: f.expand.add(each(f.params.get(lambda p: p.sizes))), params=Settings)
    task_id, doc = added_task(dag, "add")
    with DAG("oracle", params=SETTINGS) as stock:
        Step.partial(task_id="add").expand(a=Step(task_id=task_id, doc_md=doc).output)
    assert_same(dag, stock)


def test_the_task_that_a_condition_reads_can_skip():
    def wire(f):
        f.when(f.flag()).add()
        f.when(f.number().equals(1)).numbers()

    with DAG("oracle") as stock:
        Decider(task_id="flag") >> Step(task_id="add")
        Decider(task_id="number") >> Step(task_id="numbers")
    assert_same(ours(wire), stock)


def test_a_condition_on_a_variable_goes_through_one_added_task():
    dag = ours(lambda f: f.when(variable("on", bool)).add())
    task_id, doc = added_task(dag, "add")
    with DAG("oracle") as stock:
        Decider(task_id=task_id, doc_md=doc) >> Step(task_id="add")
    assert_same(dag, stock)


def test_setup_and_teardown():
    def wire(f):
        made = f.setup.number()
        f.after(f.add(made)).teardown.override(id="delete").add(made)

    with DAG("oracle") as stock:
        number, add, delete = steps("number", "add", "delete")
        number >> add >> delete.as_teardown(setups=number)
    assert_same(ours(wire), stock)


def test_an_alert_is_a_teardown_that_watches_every_task_but_the_setups():
    def wire(f):
        f.on_failure.flag()
        f.override(id="last").add(f.add(f.setup.number()))

    with DAG("oracle") as stock:
        number, add, last = steps("number", "add", "last")
        number.as_setup() >> add >> last
        alert = Step(task_id="flag").as_teardown()
        alert.trigger_rule = "one_failed"
        [add, last] >> alert
    assert_same(ours(wire), stock)


def test_fail_fast_is_refused_with_a_rule_that_airflow_refuses():
    with pytest.raises(Exception, match="fail_fast"), DAG("oracle", fail_fast=True):
        Step(task_id="number", trigger_rule="all_done")
    with pytest.raises(DagError, match="fail_fast"):
        load(ours(lambda f: f.override(trigger_rule="all_done").number(), fail_fast=True))
