"""The README's Dag and the examples, on a real Airflow: as bundles, then through `to_dag`."""

import re
import shutil
from pathlib import Path

import psutil
import pytest

from dagwire_codegen.twins import refresh_twins
from tests.live.deploying import result
from tools.local_airflow import EXAMPLES, ROOT, deploy_example, wait_for

pytestmark = pytest.mark.live

# By example: the Dag, the task whose value shows that all went well, and that value.
RESULTS = {
    "readme": ("Hello", "total", 27.0),
    "customers": ("billing_acme", "invoice", "acme owes 480.00"),
    "objects": ("logs", "error_rate", 0.2),
    "other_dag": ("month_end", "wait", "closed"),
    "sales": ("sales", "report", "south 310.10, north 204.50"),
    "storage": ("readings", "average", {f"sensor-{n}": 48.0 + n for n in range(4)}),
    "tills": ("tills", "publish", "items: tea 19, scones 5, jam 3"),
}
WITH_A_TEST_OF_THEIR_OWN = ["reattach", "watermark"]
# These hold an Airflow Dag file, so they are deployed in one way only.
WITH_A_DAG_FILE = {"mixed": __file__, "operators": "tests/airflow/test_running.py"}
WITH_SERVICES = {"elt": "tests/tables/test_live.py"}

DAG_FILE = """\
import importlib
import sys

from dagwire._discovery import discover
from dagwire.airflow import to_dag

sys.path.insert(0, {folder!r})
for dag_id, dag in discover(map(importlib.import_module, {modules!r})).dags.items():
    globals()[dag_id] = to_dag(dag)
"""


def deploy_through_to_dag(airflow, folder):
    modules = [path.stem for path in folder.glob("*.py") if not path.stem.endswith("_ref")]
    text = DAG_FILE.format(folder=str(folder), modules=modules)
    return [airflow.deploy(f"example_{folder.name}.py", text).wait()]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    readme = tmp_path_factory.mktemp("readme")
    source = re.search(r"```python\n(# hello.py.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    (readme / "hello.py").write_text(source)
    refresh_twins(readme)
    return [
        readme if name == "readme" else EXAMPLES / name
        for name in [*RESULTS, *WITH_A_TEST_OF_THEIR_OWN]
    ]


@pytest.fixture(scope="module", params=["bundle", "to_dag"])
def runs(request, airflow, folders):
    """One started run for each example in RESULTS. The two targets take turns at the Dag ids."""
    deploy = deploy_example if request.param == "bundle" else deploy_through_to_dag
    files = [file for folder in folders for file in deploy(airflow, folder)]
    dag_ids = [dag_id for file in files for dag_id in file.dag_ids()]
    yield {name: airflow.trigger(dag_id) for name, (dag_id, _, _) in RESULTS.items()}
    # A Dag with a schedule may have started a run of its own, which still needs its file.
    for run in (run for dag_id in dag_ids for run in airflow.runs(dag_id)):
        run.wait()
    for file in files:
        file.remove()


def test_no_example_is_left_out():
    examples = {source.parent.name for source in EXAMPLES.glob("*/*.py")}
    listed = {*RESULTS, *WITH_A_TEST_OF_THEIR_OWN, *WITH_A_DAG_FILE, *WITH_SERVICES}
    assert examples | {"readme"} == listed


@pytest.mark.parametrize("example", RESULTS)
def test_an_example_gives_its_result(runs, example):
    _, task_id, value = RESULTS[example]
    assert result(runs[example], task_id) == value
    assert runs[example].state == "success"


def test_the_watermark_moves_on_and_wakes_the_second_dag(airflow, runs):
    def summaries():
        return [run.wait().value("count_new_rows") for run in airflow.runs("summarize_readings")]

    def copies():
        return [rows for run in airflow.runs("copy_readings") if (rows := run.wait().value("copy"))]

    # The other target may have moved the watermark, and the Dag's own schedule can at any time.
    unfinished = "SELECT 1 FROM dag_run WHERE dag_id = 'copy_readings' AND end_date IS NULL"
    wait_for(lambda: not airflow.query(unfinished), "the scheduled run")
    earlier = copies()
    airflow.query("DELETE FROM asset_state_store WHERE key = 'last_id'")
    for _ in range(2):
        assert airflow.trigger("copy_readings").wait().state == "success"
    assert sorted(copies()[len(earlier) :]) == [[18.5, 19.0, 21.25], [20.0, 17.75]]
    wait_for(lambda: sum(summaries()) == sum(map(len, earlier)) + 5, "a summary of the new rows")


def test_a_killed_task_reattaches_to_its_job(airflow, runs):
    run = airflow.trigger("reattach", {"seconds": 600})
    run.wait_for_task("wait_for_job", "running")
    folder = wait_for(lambda: re.search(r"Submitted job (\S+)", run.log("wait_for_job")), "a job")[
        1
    ]
    task = psutil.Process(run.instance("wait_for_job")["pid"])
    (job,) = [child for child in task.children(True) if Path(folder).samefile(child.cwd())]
    task.kill()
    wait_for(lambda: run.instance("wait_for_job")["try_number"] == 2, "the retry")
    assert job.status() != psutil.STATUS_ZOMBIE

    job.kill()  # The test ends the job, so the job cannot end before the task is killed.
    Path(folder, "draft").write_text("all done")
    Path(folder, "draft").rename(Path(folder, "output"))
    assert result(run, "wait_for_job") == "all done"
    assert f"Reattached to job {folder}" in run.log("wait_for_job", try_number=2)
    shutil.rmtree(folder)


def test_the_mixed_dag_passes_typed_values_both_ways(request, airflow):
    for file in deploy_example(airflow, EXAMPLES / "mixed"):
        request.addfinalizer(file.remove)
    run = airflow.trigger("invoices")
    text = "Acme owes 88.32 by 2026-04-01"
    assert result(run, "render") == {"due": "2026-04-01", "text": text}
    assert f"Sending: {text}" in run.log("send")
