"""`for_each` and `repeat` load as Airflow's mapped task group and loop. A fused group is a task."""

import pytest
from airflow.providers.standard.operators.python import ShortCircuitOperator
from airflow.sdk import DAG, task_group

from dagwire import DagError, each, for_each, repeat
from dagwire._registry import plan_of
from dagwire.airflow import to_dag
from tests.serialization.compare import Step, assert_same, describe_group, load, load_stock, ours

LOOP_FIELDS = ("max_iterations", "has_until", "terminal_task_id", "gate_task_id")


class Adding(Step):
    template_fields = ("a", "b")

    def __init__(self, a=None, b=None, **options):
        super().__init__(**options)
        self.a, self.b = a, b


def expansion(group):
    """Return what makes a loaded group run many times."""
    lists = getattr(getattr(group, "_expand_input", None), "value", {})
    named = {k: v.operator.task_id if hasattr(v, "operator") else v for k, v in lists.items()}
    return type(group), named, [getattr(group, name, None) for name in LOOP_FIELDS]


def edges_and_expansion(dag, group):
    return {
        id: (task.upstream_task_ids, id.startswith(group) and task.get_needs_expansion())
        for id, task in dag.task_dict.items()
    }


def assert_same_group(dag, stock, name):
    wanted = load_stock(stock)
    for found in (load(dag), load_stock(to_dag(dag))):
        assert edges_and_expansion(found, name) == edges_and_expansion(wanted, name)
        assert describe_group(found.task_group) == describe_group(wanted.task_group)
        assert expansion(found.task_group.children[name]) == expansion(
            wanted.task_group.children[name]
        )


@pytest.mark.parametrize("is_literal", [False, True])
def test_for_each_is_a_mapped_task_group(is_literal):
    def wire(f):
        def body(g, number):
            return g.override(id="again").add(g.add(number), number)

        f.total(for_each(f.group("each"), [1, 2] if is_literal else f.numbers(), body))

    @task_group(group_id="each")
    def per_number(number):
        return Adding(a=Adding(a=number, task_id="add").output, b=number, task_id="again")

    with DAG("oracle") as stock:
        last = per_number.expand(number=[1, 2] if is_literal else Step(task_id="numbers").output)
        last >> Step(task_id="total")
    assert_same_group(ours(wire), stock, "each")


@pytest.mark.parametrize("has_until", [False, True])
def test_repeat_is_a_task_loop(has_until):
    def wire(f):
        until = (lambda value: value.equals(3)) if has_until else None
        body = lambda g, value: g.override(id="again").add(g.add(value))  # noqa: E731
        f.add(repeat(f.group("loop"), f.number(), body, until=until, max_iterations=4))

    with DAG("oracle") as stock:
        start = Step(task_id="number")

        @task_group(group_id="loop")
        def one_pass():
            start >> Step(task_id="add") >> Step(task_id="again")

        one_pass.loop(max_iterations=4, until=(lambda: True) if has_until else None)
        stock.task_dict["loop.again"] >> Step(task_id="add")
    assert_same_group(ours(wire), stock, "loop")
    for found in (load(ours(wire)), load_stock(to_dag(ours(wire)))):
        assert found.task_dict["loop.__loop_gate"].task_type == "LoopGateOperator"


def test_a_fused_group_is_one_task_with_the_steps_edges_and_most_retries():
    def wire(f):
        g = f.override(pool="etl").group("clean", fused=True, doc_md="Cleans.")
        first = g.override(retries=3, execution_timeout="PT1S").add(f.number())
        f.add(g.group("inner").override(retries=1).add(first))

    with DAG("oracle") as stock:
        clean = Step(task_id="clean", pool="etl", retries=3, doc_md="Cleans.")
        Step(task_id="number") >> clean >> Step(task_id="add")
    assert_same(ours(wire), stock)


def test_batches_add_no_task_when_the_lists_own_task_can_cut_them():
    def tasks(wire):
        return list(plan_of(ours(wire)).on_airflow.tasks)

    def twice(f):
        numbers = f.numbers()
        f.expand.add(each(numbers, batch=5))
        f.override(id="other").expand.add(each(numbers))

    assert tasks(lambda f: f.expand.add(each(f.numbers(), batch=5))) == ["numbers", "add"]
    assert sorted(tasks(twice)) == ["add", "add__batches", "numbers", "other"]
    literal = load(ours(lambda f: f.expand.add(each(list(range(11)), batch=5))))
    assert literal.task_dict["add"].get_parse_time_mapped_ti_count() == 3


def test_operators_join_expanded_groups_and_map_over_a_fused_step():
    def wire(f):
        def body(g, number):
            return g.operator(lambda n: Adding(task_id="op", a=n), number, returns=int)

        f.total(for_each(f.group("each"), f.numbers(), body))
        f.override(id="batched").expand.add(each(f.override(id="other").numbers(), batch=2))
        g = f.group("fused", fused=True)
        f.operator(lambda values: Adding.partial(task_id="own").expand(a=values), g.numbers())

    tasks = load_stock(to_dag(dag := ours(wire))).task_dict
    assert tasks["each.op"].get_needs_expansion()
    assert [task.task_id for task in tasks["own"].iter_mapped_dependencies()] == ["fused"]
    assert plan_of(dag).on_airflow.tasks["fused"].feeds_mapping


def test_an_operator_that_would_skip_only_some_steps_is_refused():
    def wire(f):
        check = f.operator(lambda: ShortCircuitOperator(task_id="check", python_callable=bool))
        g = f.group("fused", fused=True)
        g.after(f.after(check).flag()).add()
        g.number()

    with pytest.raises(DagError, match="'check' can only hold back the whole Airflow task"):
        plan_of(ours(wire))
