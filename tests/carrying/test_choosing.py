"""Which Dags a bundle gives to its Airflow, and what it refuses. Nothing is installed here."""

import json
from datetime import timedelta

import pytest
from airflow import sdk
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk.definitions._internal.contextmanager import DagContext
from airflow.serialization.serialized_objects import DagSerialization

from dagwire import DagDef, DagError, TaskDef, each
from dagwire._packed.carried.settings import adapt_settings
from dagwire._registry import plan_of
from dagwire.airflow import to_dag
from dagwire.airflow._stored import queues_of, stored_in_bundle
from dagwire_codegen.checks.machine import Ownership, watching
from dagwire_codegen.packing.airflow_imports import sources_with_airflow
from dagwire_codegen.packing.carrying import _schema_version
from tests.packing.projects import dag, refusal, write

LIBRARIES = {
    "acme/__init__.py": "",
    "acme-1.dist-info/METADATA": "Name: acme\nRequires-Dist: apache-airflow>=3\n",
    "acme-1.dist-info/RECORD": "acme/__init__.py,,\n",
    "tool/__init__.py": "",
    "tool-1.dist-info/METADATA": "Name: tool\nRequires-Dist: apache-airflow; extra == 'all'\n",
    "tool-1.dist-info/RECORD": "tool/__init__.py,,\n",
}


@pytest.mark.parametrize(
    ("text", "imports_airflow"),
    [
        ("import tool, json, team.models", False),
        ("if TYPE_CHECKING:\n    import airflow", False),
        ("def task():\n    from airflow.sdk import Variable", True),
        ("try:\n    import airflow\nexcept ImportError:\n    pass", True),
        ("from team import hooks", True),
        ("from dagwire.airflow import to_dag", True),
        ("def task():\n    import_module('acme.hooks')", True),
    ],
)
def test_a_module_needs_airflow_if_any_import_leads_there(tmp_path, text, imports_airflow):
    team = {"team/__init__.py": "", "team/models.py": "", "team/hooks.py": "from .inner import *"}
    project = write(tmp_path / "p", {**team, "team/inner.py": "import airflow", "sales.py": text})
    libraries = write(tmp_path / "libraries", LIBRARIES)
    found = sources_with_airflow([("sales.py", ".", "sales")], project, ["."], libraries)
    assert bool(found) == imports_airflow


@pytest.mark.parametrize(("version", "said"), [("2026-06-16", "older"), ("2099-01-01", "not know")])
def test_an_airflow_that_talks_in_another_version_is_refused(tmp_path, version, said):
    schema = {"airflow/sdk/execution_time/schema/schema.json": json.dumps({"api_version": version})}
    with pytest.raises(DagError, match=said):
        _schema_version(write(tmp_path, schema))


def test_airflow_3_4_1_is_stamped_with_a_version_that_3_4_0_knows(tmp_path):
    schema = {"airflow/sdk/execution_time/schema/schema.json": '{"api_version": "2026-12-01"}'}
    assert _schema_version(write(tmp_path, schema)) == "2026-10-30"


def test_with_airflow_needs_airflow_among_the_dependencies(tmp_path):
    assert "add apache-airflow" in refusal(write(tmp_path, {"sales.py": dag()}), "--with-airflow")


def bash(command="true", **options):
    return BashOperator(task_id="sh", bash_command=command, **options)


def stored(definition):
    return stored_in_bundle(plan_of(definition), "packed", {__file__: "<project>"})


def with_operator(id, factory=lambda: bash()):
    return DagDef(id).add_task(TaskDef.operator(factory))


def echo(number: int) -> int:
    return number


def test_only_tasks_that_name_no_queue_get_the_bundles():
    mapped = DagDef("mapped").add_task(TaskDef("echo", echo).inputs(each([1, 2])))
    assert queues_of(stored(mapped)) == {"packed"}
    assert queues_of(stored(with_operator("named", lambda: bash(queue="gpu")))) == {"gpu"}


def test_paths_and_the_clusters_limits_are_not_stored():
    document = stored(with_operator("paths", lambda: bash(f"cat {__file__}")))["dag"]
    assert document["tasks"][0]["__var"]["bash_command"] == "cat <project>"
    assert "max_active_runs" not in document


def mapped_bash(**options):
    return BashOperator.partial(task_id="sh", **options).expand(bash_command=["true"])


@pytest.mark.parametrize(("stated", "retries"), [({}, 3), ({"retries": 0}, 0)])
@pytest.mark.parametrize("make", [bash, mapped_bash])
def test_the_clusters_defaults_reach_an_operator_that_states_none(make, stated, retries):
    document = stored(with_operator("defaults", lambda: make(**stated)))
    document["client_defaults"] = {"tasks": {"retries": 3, "retry_delay": 7, "owner": "team"}}
    task = DagSerialization.from_dict(document).task_dict["sh"]
    assert (task.retries, task.retry_delay.seconds, task.owner) == (retries, 7, "team")


async def late():
    pass


def with_dag_callback():
    DagContext.get_current().on_failure_callback = print
    return bash()


def with_deadline():
    reference = sdk.DeadlineReference.DAGRUN_QUEUED_AT
    alert = sdk.DeadlineAlert(reference, timedelta(hours=1), sdk.AsyncCallback(late))
    return with_operator("deadline").config("deadline", alert)


def with_keywords(id, **keywords):
    to_dag(definition := with_operator(id), **keywords)
    return definition


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: with_operator("user", lambda: bash(run_as_user="etl")), "cannot run_as_user"),
        (lambda: with_operator("callback", with_dag_callback), "own on_failure_callback"),
        (lambda: with_keywords("told", on_success_callback=print), "own on_success_callback"),
        (lambda: with_keywords("macros", user_defined_macros={}), "user_defined_macros given"),
        (with_deadline, "late outside the bundle"),
    ],
)
def test_what_airflow_never_sends_to_a_bundle_is_refused(make, said):
    definition = make()
    with pytest.raises(DagError, match=said):
        stored(definition)


def test_only_a_setting_that_the_wiring_asks_for_is_a_reading(tmp_path):
    with watching(Ownership((str(tmp_path),))) as for_itself:
        bash()
        sdk.DAG("limits")
        to_dag(DagDef("watched").add_task(TaskDef("echo", echo).inputs(1)))
    with watching(Ownership((str(tmp_path),))) as asked:
        sdk.conf.get("team", "region", fallback="uk")
    assert (for_itself.by_users, for_itself.by_libraries) == ([], [])
    assert "AIRFLOW__TEAM__REGION" in asked.by_users[0].what


@pytest.mark.parametrize(
    ("backend", "left"), [("no_such.vault.Backend", ""), ("json.decoder.Backend",) * 2]
)
def test_the_api_server_stands_in_for_a_secrets_backend_that_is_missing(monkeypatch, backend, left):
    monkeypatch.setattr("os.environ", variables := {"AIRFLOW__SECRETS__BACKEND": backend})
    adapt_settings()
    assert variables["AIRFLOW__SECRETS__BACKEND"] == left
