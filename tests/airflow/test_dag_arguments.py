"""A Dag's `airflow=`, which holds the arguments of `DAG` that are no options."""

import runpy

import pytest

from dagwire import DagDef, DagError, TaskDef, testing
from dagwire._packed.refusals import refusals
from dagwire._registry import plan_of
from dagwire.airflow import to_dag
from dagwire.airflow._stored import stored_in_bundle
from tests.packing.projects import write

SALES = """
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from dagwire import DagDef, TaskDef

arguments = {
    "template_searchpath": ["../scripts", Path(__file__).parents[1] / "parts"],
    "user_defined_macros": {"team": "sales"},
    "user_defined_filters": {"shout": str.upper},
    "owner_links": {"sales": "mailto:sales@example.com"},
}
sales = DagDef("searching").config("airflow", arguments)
sales.add_task(TaskDef.operator(lambda: BashOperator(task_id="sh", bash_command="job.sh")))
"""
JOB = "echo {% include 'words.sh' %}"


@pytest.fixture
def sales(tmp_path):
    files = {"dags/sales.py": SALES, "scripts/job.sh": JOB, "parts/words.sh": "{{ team | shout }}"}
    return runpy.run_path(str(write(tmp_path, files) / "dags/sales.py"))["sales"]


def test_templates_get_their_folders_macros_and_filters(sales):
    assert testing.run(sales, operators=True)["sh"].value == "SALES"


def test_a_bundle_stores_them_without_its_paths(sales, tmp_path):
    stored = stored_in_bundle(plan_of(sales), "packed", {})["dag"]
    assert stored["owner_links"] == {"sales": "mailto:sales@example.com"}
    assert stored["tasks"][0]["__var"]["bash_command"] == JOB
    assert str(tmp_path) not in str(stored)


def test_a_keyword_of_to_dag_replaces_one(sales):
    dag = to_dag(sales, user_defined_macros={"team": "other"})
    assert (dag.user_defined_macros, len(dag.template_searchpath)) == ({"team": "other"}, 2)


def work() -> None: ...


def test_the_light_runtime_does_not_pass_over_them():
    dag = DagDef("linked").config("airflow", {"owner_links": {}}).add_task(TaskDef("work", work))
    (problem,) = refusals(plan_of(dag))
    assert "cannot honour owner_links in airflow=" in problem.message


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("template_searchpath", "sql", 'write airflow={"template_searchpath": ...}'),
        ("airflow", {"template_search_path": "sql"}, "did you mean 'template_searchpath'"),
        ("airflow", {"template_searchpath": [3]}, "must be a folder's path"),
        ("airflow", {"catchup": True}, "write catchup=, not airflow="),
        ("airflow", {"on_failure_callback": print}, "give it to to_dag"),
    ],
)
def test_a_mistake_comes_with_its_fix(name, value, said):
    with pytest.raises(DagError) as caught:
        plan_of(DagDef("mistaken").config(name, value).add_task(TaskDef("work", work)))
    assert said in str(caught.value)
