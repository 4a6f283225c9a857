"""dbt, and the operator Dags of the `to_dag` tests, in bundles on PostgreSQL and Celery."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from tests.airflow.test_running import TEAM, connection_to
from tests.carrying.projects import OLDER, packed
from tests.live.deploying import result
from tests.packing.projects import write
from tests.test_docs import ROOT, blocks
from tools.local_airflow import wait_for
from tools.processes import NO_CALLS_HOME

pytestmark = [pytest.mark.wide, pytest.mark.live, pytest.mark.timeout(1800)]

PATIENCE = 1200


def test_the_dbt_guide_builds_a_project_with_its_packages(celery_airflow, tmp_path):
    page = blocks(ROOT / "docs/dbt.md")
    named = {re.match(r"(?:#|--) (\S+)\n", text): text for kind, text in page if kind != "sh"}
    project = write(tmp_path / "dbt", {name[1]: text for name, text in named.items()})
    (script,) = [text for kind, text in page if kind == "sh"]
    script = f'git init -q\ndagwire() {{ "{sys.executable}" -m dagwire_codegen "$@"; }}\n{script}'
    subprocess.run(["sh", "-ec", script], cwd=project, env=os.environ | NO_CALLS_HOME, check=True)
    database = tmp_path / "warehouse.duckdb"
    celery_airflow.set_variable("warehouse_database", str(database))
    celery_airflow.deploy("warehouse", project / "dist/bundle").wait()
    run = celery_airflow.trigger("warehouse")

    assert result(run, "dbt_build") == {"model.shop.revenue": "success"}
    duckdb = import_module("duckdb")  # Only the environment of the wide tests has it.
    with duckdb.connect(database) as connection:
        assert connection.sql("select total from revenue").fetchall() == [(20,)]


def outcomes(run):
    rows = run.wait(PATIENCE).instances()
    states = {(row["task_id"], row["map_index"]): row["state"] for row in rows}
    return {key: (state, run.value(*key)) for key, state in states.items()}


@pytest.mark.parametrize(
    ("name", "failing", "called_back"),
    [("providers", "exits", "noted"), ("stock", "default_alert", "paged")],
)
def test_an_operator_dag_ends_as_it_does_through_to_dag(
    celery_airflow, tmp_path, request, name, failing, called_back
):
    airflow = celery_airflow
    airflow.set_connection("to_dag_postgres", **connection_to(airflow.database.address))
    text = (TEAM / f"{name}.py").read_text().replace(f'"to_dag_{name}"', f'"packed_{name}"')
    files = {"pyproject.toml": OLDER, "team/__init__.py": "", f"team/{name}.py": text}
    bundle = airflow.deploy(name, packed(tmp_path / "project", files))
    request.addfinalizer(bundle.remove)
    request.addfinalizer(lambda: shutil.rmtree(airflow.dags_folder / "team"))
    for file in ("__init__.py", f"{name}_ref.py", f"{name}.py"):
        dag_file = airflow.deploy(f"team/{file}", TEAM / file)
    as_file, in_bundle = (airflow.trigger(*each.wait().dag_ids()) for each in (dag_file, bundle))

    assert outcomes(in_bundle) == outcomes(as_file)
    assert in_bundle.state == as_file.state
    assert {row["queue"] for row in in_bundle.instances()} == {"dagwire"}
    said = wait_for(lambda: in_bundle.xcoms(failing).get(called_back), "the callback")
    assert said.startswith(failing)
