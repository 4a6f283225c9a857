"""A bundle's task sees the project as it would under `dagwire run`, and as it was packed."""

import json

import pytest

from tests.packed.fake import startup_details
from tests.packing.projects import dagwire, pack, pyproject, write

TEAM = """
import config, shared
from dagwire import Builder, wiring
from sales_ref import FlowRef
shared.EVENTS.append("import {team}")

@Builder.Dag(id="{team}")
class Flow:
    @Builder.Task
    def work(self) -> list[str]:
        import config as late
        return [*shared.EVENTS, config.BUCKET, late.BUCKET]

    @wiring
    def flow(f: FlowRef) -> None:
        shared.EVENTS.append("wire {team}")
        f.work()
"""


def test_modules_and_wiring_run_as_they_do_locally(tmp_path, worker):
    files = {f"{team}/sales.py": TEAM.format(team=team) for team in ("eu", "us")}
    files |= {"config.py": "BUCKET = 'shared'", "eu/config.py": "BUCKET = 'eu only'"}
    write(tmp_path, files | {"shared.py": "EVENTS = []", "pyproject.toml": pyproject()})
    bundle = pack(tmp_path)

    for team, bucket in (("eu", "eu only"), ("us", "shared")):
        expected = ["import eu", "wire eu", "import us", "wire us", bucket, bucket]
        local = json.loads(dagwire("run", tmp_path, "--dag", team, "--json").stdout)
        assert worker.task(bundle, team).result == local["tasks"]["work"]["value"] == expected


DRIFTING = """
import sys
from dagwire import Bundle, DagDef, TaskDef
# Something that `pack` cannot know about: the worker's command line.
ON_WORKER = any(argument.startswith("--comm") for argument in sys.argv)

def load(limit: int = 0) -> int: return limit
def other() -> int: return 0
def alert(ctx): print("alert")

dag, first = DagDef("sales"), TaskDef("steady", load).inputs(1)
tasks = [
    first,
    TaskDef("arguments", load).inputs(2 if ON_WORKER else 1),
    TaskDef("function", other if ON_WORKER else load),
    TaskDef("options", load).config("do_xcom_push", not ON_WORKER),
    TaskDef("upstreams", load) if ON_WORKER else TaskDef("upstreams", load).depends_on(first),
    TaskDef("added" if ON_WORKER else "dropped", load),
]
for task in tasks:
    dag.add_task(task.config("on_failure_callback", alert))
growing = DagDef("growing").add_task(TaskDef("load", load))
if ON_WORKER:
    growing.add_task(TaskDef("audit", other))
timed = DagDef("timed").config("schedule", "@hourly" if ON_WORKER else "@daily")
limited = DagDef("limited").config("max_active_runs", 1 if ON_WORKER else 8)
bundle = Bundle(dag, growing, *(each.add_task(TaskDef("load", load)) for each in (timed, limited)))
"""
BROKEN = """
import sys
from dagwire import Bundle, DagDef, TaskDef
def work() -> None: ...
bundle = Bundle(DagDef("broken").add_task(TaskDef("work", work)))
if any(argument.startswith("--comm") for argument in sys.argv):
    raise OSError("no such driver")
"""


@pytest.fixture(scope="module")
def drifting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drifting")
    return pack(write(folder, {"sales.py": DRIFTING, "broken.py": BROKEN}))


@pytest.mark.parametrize("part", ["arguments", "function", "options", "upstreams"])
def test_a_task_that_the_workers_wiring_changes_fails(drifting, worker, part):
    task = worker.task(drifting, task_id=part)
    assert (task.state, task.output) == ("failed", "alert\n")
    assert f"on this worker it changes the {part} of task {part!r}" in task.log


def test_a_task_that_the_workers_wiring_drops_fails(drifting, worker):
    task = worker.start(drifting).begin(startup_details("sales", "dropped")).finish()
    assert task.state == "failed"
    assert "no longer gives task 'dropped'" in task.log


def test_a_task_that_only_the_workers_wiring_has_is_not_passed_over(drifting, worker):
    task = worker.start(drifting).begin(startup_details("growing", "load")).finish()
    assert task.state == "failed"
    assert "also gives task 'audit'" in task.log


@pytest.mark.parametrize("dag_id", ["timed", "limited"])
def test_a_dag_whose_options_differ_on_the_worker_fails(drifting, worker, dag_id):
    task = worker.start(drifting).begin(startup_details(dag_id, "load")).finish()
    assert task.state == "failed"
    assert f"changes the schedule or another option of Dag {dag_id!r}" in task.log


def test_a_task_that_was_not_packed_waits_for_a_deploy(drifting, worker):
    assert worker.task(drifting, task_id="added").kinds == ["RescheduleTask"]


def test_a_module_that_breaks_on_the_worker_fails_only_its_own_dag(drifting, worker):
    sound, broken = worker.task(drifting, task_id="steady"), worker.task(drifting, "broken")
    assert (sound.result, broken.state) == (1, "failed")
    for task in (sound, broken):
        assert "importing broken.py raised OSError: no such driver" in task.log
