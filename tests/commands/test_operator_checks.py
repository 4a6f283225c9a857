"""The checks of operators in dagwire's own Dags, which every way in must agree on."""

import datetime as dt
from dataclasses import dataclass

import pytest
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

from dagwire import Bundle, DagDef, DagError, TaskDef, testing
from dagwire._planner.operator_checks import operator_problems
from dagwire._registry import plan_of
from dagwire.airflow import to_dag
from dagwire_codegen.checks.trials import ProjectTrials

DEMO = """
from airflow.providers.standard.operators.bash import BashOperator
@Builder.Dag
class Demo:
    @Builder.Task
    def name(self, text: str = "") -> str: return text
    @wiring
    def flow(f: DemoRef) -> None:
        name = f.name({literal!r})
        f.operator(lambda x: BashOperator(task_id="sh", bash_command={command}), name)
"""


@dataclass
class Row:
    id: int


def with_operator(factory, returns=str):
    def source(): ...

    source.__annotations__["return"] = returns
    dag = DagDef("checked")
    first = TaskDef("source", source)
    dag.add_task(first)
    dag.add_task(TaskDef.operator(factory, first))
    return dag


def command(text):
    return lambda x: BashOperator(task_id="sh", bash_command=text, cwd=x)


@pytest.mark.parametrize("way_in", [Bundle, to_dag, testing.run])
@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("{{ execution_date }}", "Airflow 3 has no 'execution_date'"),
        ("{{ ds ", "syntax error"),
        ("{{ ti.xcom_pull(task_ids='sorce') }}", "did you mean 'source'"),
    ],
)
def test_every_way_in_refuses_a_bad_template(way_in, text, says):
    with pytest.raises(DagError, match=r"test_operator_checks.py.*in bash_command of 'sh'") as why:
        way_in(with_operator(command(text)))
    assert says in str(why.value)


def test_only_to_dag_knows_its_own_macros():
    dag = with_operator(command("{{ team }}"))
    Bundle(dag)
    to_dag(dag, user_defined_macros={"team": "sales"})
    with pytest.raises(DagError, match="there is no name 'team'"):
        to_dag(dag)


def bash(**arguments):
    return BashOperator(**{"task_id": "sh", "bash_command": "ls", **arguments})


def trigger(**arguments):
    return TriggerDagRunOperator(task_id="sh", trigger_dag_id="other", **arguments)


@pytest.mark.parametrize(
    ("factory", "returns", "says"),
    [
        (lambda x: bash(bash_command=x), int, "for 'bash_command', but 'x' is int"),
        (lambda x: bash(env={"N": x}), float, "needs str inside 'env', but 'x' is float"),
        (lambda x: bash(env=x), dict[str, int], "for 'env', but 'x' is dict[str, int]"),
        (lambda x: bash(cwd=x), Row, "'x' is Row, and arrives as dict"),
        (lambda x: bash(cwd=x), str | int, "for 'cwd'"),
        (lambda x: bash(cwd=x), dt.date, None),
        (lambda x: bash(cwd=x), str | None, None),
        (lambda x: bash(cwd=f"{x}"), int, None),
        (lambda x: bash(cwd=x["id"]), Row, None),
        (lambda x: bash(env=x), dict[str, dt.date], None),
        (lambda x: trigger(conf=x), Row, None),
    ],
)
def test_an_input_is_compared_as_json_with_the_constructor(factory, returns, says):
    dag = with_operator(factory, returns)
    if says is None:
        assert to_dag(dag).task_ids == ["source", "sh"]
    else:
        with pytest.raises(DagError) as why:
            to_dag(dag)
        assert says in str(why.value)


@pytest.mark.parametrize(
    ("given", "returns", "is_warning"),
    [
        (lambda x: {"n": x}, int, True),
        (lambda x: x, dict[str, int], True),
        (lambda x: x, int, False),
    ],
)
def test_a_wrong_item_in_the_right_container_is_only_a_warning(given, returns, is_warning):
    class Dbt(BashOperator):
        template_fields = ("vars",)

        def __init__(self, vars: dict[str, str], **options):
            super().__init__(bash_command="dbt run", **options)
            self.vars = vars

    dag = with_operator(lambda x: Dbt(task_id="dbt", vars=given(x)), returns)
    (problem,) = operator_problems(plan_of(dag), is_final=True)
    assert problem.is_warning is is_warning


def test_a_first_run_refuses_a_changing_dag_without_importing_airflow_again(cli, monkeypatch):
    monkeypatch.setattr(ProjectTrials, "in_interpreters", lambda *_: pytest.fail("a slow trial"))
    cli.dag(DEMO.format(literal="", command="x"))
    assert cli("run", "--mock", "sh=null").status == 0
    monkeypatch.setattr(ProjectTrials, "in_interpreters", ProjectTrials.in_forks)
    cli.dag(DEMO.format(literal="", command='f"{x} {dt.date.today()}"'))
    assert "is made from the clock" in cli("run", "--mock", "sh=null").err


def test_check_looks_for_template_files_beside_the_class(cli):
    cli.dag(DEMO.format(literal="", command='"run.sh", cwd=x'))
    assert cli("check").errors == [
        "demo.py:16:71: error: in bash_command of 'sh': there is no template file 'run.sh'"
    ]
    cli.write("run.sh", "echo {{ ds }}\n")
    assert cli("check").out == "ok: 1 Dag, 2 tasks\n"


def test_a_template_wired_as_a_literal_is_a_warning(cli):
    cli.dag(DEMO.format(literal="in/{{ ds }}", command="x"))
    status, out, err = cli("check")
    assert (status, out) == (0, "ok: 1 Dag, 2 tasks, 1 warning\n")
    assert err.startswith("demo.py:15:23: warning: 'text' gets the text '{{ ds }}' as it is")
