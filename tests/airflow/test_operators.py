"""Wiring provider operators: their options, and what their lambdas may do."""

import inspect
import json
from datetime import timedelta

import pytest
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, BaseOperator

from dagwire import Asset, Builder, Context, DagDef, DagError, TaskDef, each, testing
from dagwire.airflow import to_dag
from tests.serialization.steps_ref import AnyShapeRef


def bash(command="true", **options):
    return BashOperator(task_id="sh", bash_command=command, **options)


def ours(ctx: Context):
    print(ctx.task_id)


def empty():
    return EmptyOperator(task_id="empty")


class Choosy(BaseOperator):
    """Looks at its argument while it is made, as many providers' operators do."""

    template_fields = ("query",)

    def __init__(self, query, **options):
        super().__init__(**options)
        self.query = query if query and query != "-" else "all"


def wired(wire, dag_kwargs=None, **options):
    return to_dag(AnyShapeRef.build(wire, **options), **(dag_kwargs or {}))


def test_an_operator_keeps_its_class_and_takes_its_place_in_the_graph():
    def wire(f):
        for name in ("a", "b"):
            first = f.override(id=f"{name}0").number()
            f.group(name).operator(lambda number: bash(f"echo {number}"), first)
        f.after(first).override(id="renamed").operator(lambda: bash())

    dag = wired(wire)
    found = {task.task_id: task.upstream_task_ids for task in dag.tasks if task.task_id[-1] != "0"}
    assert found == {"a.sh": {"a0"}, "b.sh": {"b0"}, "renamed": {"b0"}}
    task = dag.get_task("b.sh")
    assert (type(task), task.task_group.group_id, task.dag) == (BashOperator, "b", dag)


def test_each_lambda_in_a_loop_keeps_its_own_value():
    def wire(f):
        for name in ("a", "b"):
            f.group(name).operator(lambda: bash(f"echo {name}"))  # noqa: B023

    assert [task.bash_command for task in wired(wire).tasks] == ["echo a", "echo b"]


def test_so_does_each_lambda_in_a_loop_at_module_level():
    scope = {"bash": bash, "dag": DagDef("d"), "TaskDef": TaskDef}
    exec("for n in 'ab': dag.group(n).add_task(TaskDef.operator(lambda: bash(str(n))))", scope)
    assert [task.bash_command for task in to_dag(scope["dag"]).tasks] == ["a", "b"]


def test_a_field_that_airflow_reads_while_parsing_cannot_be_wired():
    def trigger(id):
        return TriggerDagRunOperator(task_id="t", trigger_dag_id=id)

    with pytest.raises(DagError, match="reads trigger_dag_id when it parses"):
        wired(lambda f: f.operator(trigger, f.number()))


def test_call_site_beats_lambda_beats_task_defaults_beats_default_args():
    dag = wired(
        lambda f: f.override(retries=1).operator(lambda: bash(retries=2, pool="lambda")),
        {"default_args": {"retries": 4, "pool": "args", "owner": "args", "cwd": "/args"}},
        task_defaults=Builder.Task(retries=3, pool="defaults", owner="defaults"),
    )
    task = dag.get_task("sh")
    assert (task.retries, task.pool, task.owner, task.cwd) == (1, "lambda", "defaults", "/args")


def test_a_spelling_that_only_airflow_takes_still_beats_task_defaults():
    dag = wired(
        lambda f: f.operator(lambda: bash(execution_timeout=None, retry_delay=30)),
        task_defaults=Builder.Task(execution_timeout="PT1M", retry_delay="PT1M"),
    )
    task = dag.get_task("sh")
    assert (task.execution_timeout, task.retry_delay) == (None, timedelta(seconds=30))


def test_an_operator_can_be_a_setup_or_a_teardown_and_have_outlets():
    def wire(f):
        made = f.setup.override(id="make", outlets=[Asset("table")]).operator(lambda: bash())
        f.after(made, f.after(made).number()).teardown.operator(lambda: bash())

    dag = wired(wire)
    make, remove = dag.get_task("make"), dag.get_task("sh")
    assert (make.is_setup, [asset.name for asset in make.outlets]) == (True, ["table"])
    assert (remove.is_teardown, remove.trigger_rule.value) == (True, "all_done_setup_success")


def test_a_parameter_with_a_default_is_not_an_input():
    def wire(f):
        for name in ("a", "b"):
            f.operator(lambda name=name: EmptyOperator(task_id=name))

    assert sorted(wired(wire).task_ids) == ["a", "b"]


def test_a_constructor_may_look_at_its_argument():
    dag = wired(lambda f: f.operator(lambda query: Choosy(task_id="c", query=query), f.number()))
    assert repr(dag.get_task("c").query) == "<query, wired by dagwire>"


def test_in_memory_an_operator_is_its_mock_checked_against_returns():
    dag = AnyShapeRef.build(lambda f: f.add(f.operator(lambda: bash(), returns=int), 1))
    assert testing.run(dag, mocks={"sh": 2})["add"].value == 3
    with pytest.raises(DagError, match="needs a mock"):
        testing.run(dag)


MISTAKES = [
    (lambda f: f.operator(lambda n: bash(f"echo {n!r}"), f.number()), "repr() cannot"),
    (lambda f: f.operator(lambda n: bash("echo " + n), f.number()), "put it in an f-string"),
    (lambda f: f.operator(lambda n: bash(n.strip()), f.number()), "'XComArg' object has no"),
    (lambda f: f.operator(lambda n: bash(n if n else "true"), f.number()), "tested with `if`"),
    (lambda f: f.operator(lambda n: bash("a" if n == 1 else n), f.number()), "compared"),
    (lambda f: f.operator(lambda n: [bash() >> n, None][1], f.number()), "before its input"),
    (lambda f: f.expand.operator(lambda n: bash(n), f.number()), "nothing to map over"),
    (lambda f: f.expand.operator(lambda n: [bash(n), empty()], each([1])), "for_each"),
    (lambda f: f.expand.operator(lambda n: bash(n.nope), each(f.numbers())), "nope"),
    (lambda f: f.operator(lambda: [bash(), empty()], returns=int), "is for one task"),
    (lambda f: f.override(airflow={"nope": 1}).operator(lambda: bash()), "nope"),
    (lambda f: f.operator(lambda n: bash(json.dumps(n)), f.number()), "raised TypeError"),
    (lambda f: f.operator(lambda n: bash(skip_on_exit_code=n), f.number()), "template field"),
    (lambda f: f.operator(lambda n: bash(n, pool=n), f.number()), "pool"),
    (lambda f: f.operator(lambda n: bash(), f.number()), "f.after(...)"),
    (lambda f: f.operator(lambda n: bash(n)), "'n'"),
    (lambda f: f.operator(lambda: bash(), f.number()), "takes 0 input(s)"),
    (lambda f: f.operator(lambda *n: bash(n), f.number()), "one plain parameter"),
    (lambda f: f.operator(lambda n: bash(n), each(f.numbers())), "needs .expand"),
    (lambda f: [f.operator(lambda: bash(n)) for n in [f.number()]], "not one of its inputs"),  # noqa: B023
    (lambda f: f.operator(lambda: BaseOperator(task_id="b", on_retry_callback=ours)), "override"),
    (lambda f: f.expand.operator(lambda n: bash(n), each([1], batch=2)), "batch="),
    (lambda f: f.operator(bash()), "takes a lambda"),
    (lambda f: f.operator(lambda: "true"), "must return an operator"),
    (lambda f: f.operator(lambda: bash(dag=DAG("other"))), "already belongs to a Dag"),
    (lambda f: f.operator(lambda: bash(comand="x")), "comand"),
    (lambda f: f.operator(lambda: bash(), returns=BaseOperator), "cannot cross an edge"),
    (lambda f: f.add(f.operator(lambda: bash(), returns=str)), "needs int"),
    (lambda f: f.add(f.operator(lambda: bash(do_xcom_push=False), returns=int)), "do_xcom_push"),
    (lambda f: f.override(retry_policy=print).operator(lambda: bash()), "retry_policy"),
]


@pytest.mark.parametrize(("wire", "message"), MISTAKES)
def test_a_mistake_is_reported_at_its_line(wire, message):
    with pytest.raises(DagError) as caught:
        wired(wire)
    (problem,) = caught.value.problems
    assert message in str(problem)
    places = [
        site.locate()[:2] for site in (problem.site, *(n.site for n in problem.remarks)) if site
    ]
    assert (__file__, inspect.getsourcelines(wire)[1]) in places
