"""A secret that comes by any road, as text or as a number, is in nothing that dagwire writes."""

import json
import re
import subprocess
import sys

import pytest

from tests.live.deploying import Project
from tests.packing.projects import archive, header

pytestmark = pytest.mark.live

# `house_pin` is sensitive only because the tests' airflow.cfg says so. Each secret matches PLANTED.
PLANTED = re.compile(r"planted-|73737373\d\d")
VARIABLES = {
    "api_token": "planted-variable",
    "api_token_number": "7373737301",
    "house_pin": "planted-by-name",
    "house_pin_number": "7373737302",
    "login": json.dumps({"password": 7373737303, "house_pin": 7373737304}),
    "accounts": json.dumps([{"token": 7373737305}]),
}
CONNECTIONS = {
    "text": ("planted-password", {"api_key": "planted-extra", "house_pin": "planted-in-extra"}),
    "number": ("7373737306", {"api_key": 7373737307, "house_pin": 7373737308}),
}
ENTRY = """\
from careless_ref import CarelessRef
from dagwire.airflow import to_dag

dag = to_dag(CarelessRef.build(id="{id}"))
"""


@pytest.fixture(scope="module")
def project(airflow, tmp_path_factory):
    """The Dag, packed after a local run, on a machine that has each secret in its environment."""
    if "house_pin" not in (airflow.home / "airflow.cfg").read_text():
        pytest.skip("this Airflow was started without the tests' settings")
    made = Project(airflow, "careless", tmp_path_factory.mktemp("careless"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AIRFLOW_CONFIG", str(airflow.home / "airflow.cfg"))
        for name, text in VARIABLES.items():
            airflow.set_variable(key := f"{made.prefix}_{name}", text)
            patch.setenv(f"AIRFLOW_VAR_{key.upper()}", text)
        for name, (password, extra) in CONNECTIONS.items():
            fields = {"conn_type": "generic", "password": password, "extra": json.dumps(extra)}
            airflow.set_connection(key := f"{made.prefix}_{name}", **fields)
            patch.setenv(f"AIRFLOW_CONN_{key.upper()}", json.dumps(fields))
        command = [sys.executable, "-m", "dagwire_codegen", "run", made.folder]
        local = subprocess.run(command, capture_output=True, text=True)
        (made.folder / "dist").mkdir()
        (made.folder / "dist" / "run.txt").write_text(local.stdout + local.stderr)
        made.pack()
    yield made
    made.remove()


@pytest.fixture(scope="module")
def runs(airflow, project):
    sources = [project.folder / name for name in ("careless.py", "careless_ref.py")]
    helpers = [airflow.deploy(source.name, source) for source in sources]
    (entry := project.folder / "entry.py").write_text(ENTRY.format(id=f"{project.prefix}_to_dag"))
    for deployment in [project.deploy(project.folder / "dist" / "bundle"), project.deploy(entry)]:
        deployment.wait()
    started = {target: project.trigger(target) for target in ("bundle", "to_dag")}
    yield {target: run.wait() for target, run in started.items()}
    for helper in helpers:
        helper.remove()


def leaks(text):
    return [line for line in text.splitlines() if PLANTED.search(line)]


def test_a_local_run_and_the_bundle_hold_none(project):
    bundle = project.folder / "dist" / "bundle"
    written = [path for path in project.folder.rglob("*") if path.is_file()]
    contents = [path.read_bytes() for path in written]
    for packed in (archive(bundle, kind) for kind in header(bundle)[0]["archives"]):
        contents += map(packed.read, packed.namelist())
    assert any(".dagwire" in path.parts for path in written)
    assert "echoed read {'password': ***" in (project.folder / "dist" / "run.txt").read_text()
    assert leaks(b"\n".join(contents).decode("latin-1")) == []


@pytest.mark.parametrize("target", ["bundle", "to_dag"])
def test_no_log_holds_one(runs, target):
    run = runs[target]
    tried = [row for row in run.instances() if row["try_number"]]
    logs = [run.log(row["task_id"]) for row in tried] + [run.log("talk", try_number=1)]
    for way in ("printed", "logged", "echoed"):
        assert f"{way} read {{'password': ***" in logs[-1]
    assert "read *** and ***" in run.log("validate")
    assert leaks("\n".join(logs)) == []


@pytest.mark.parametrize("target", ["bundle", "to_dag"])
def test_no_xcom_rendered_field_state_or_reason_holds_one(airflow, runs, target):
    run = runs[target]
    failed = {task for task, state in run.states().items() if state == "failed"}
    assert failed == {"talk", "validate", "fused", "hook", "hooks", "use__each_item"}
    assert "***" in run.xcoms("talk")["dagwire_error"]
    if target == "bundle":  # Airflow's own task runner stores no reason for this failure.
        assert "***" in run.instance("talk")["retry_reason"]
    else:
        assert run.xcoms("hook")["dagwire_error"] == "ValueError: hook read ***"
        assert "hook read ***" in str(run.xcoms("hooks")["dagwire_failed_steps"])
    for table in ("xcom_v2", "rtif_v2", "task_state_store", "task_instance", "serialized_dag"):
        assert leaks("\n".join(map(str, airflow.query(f"SELECT * FROM {table}")))) == []
