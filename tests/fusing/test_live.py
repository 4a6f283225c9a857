"""Fused groups, batches and loops on a real Airflow, as a bundle and through `to_dag`."""

import json
import os
import signal
import uuid
from collections import Counter

import pytest

from tests.fusing.campaign import differences_on_airflow
from tests.fusing.deploying import deployed
from tools.local_airflow import wait_for

pytestmark = pytest.mark.live
STARTED_TOGETHER = ["waiting", "failing", "failing_items", "skipping_items", "timeouts", "loops"]
STARTED_TOGETHER += ["exact", "outlets"]


class Runs:
    """Starts each Dag of `dags/endings.py` once, with a folder of its own."""

    def __init__(self, airflow, prefix, folder):
        self.airflow, self.prefix, self._folder, self._runs = airflow, prefix, folder, {}

    def __getitem__(self, name):
        if name not in self._runs:
            (self._folder / name).mkdir()
            (self._folder / name / "calls").touch()
            self.broken(name).touch()
            params = {"folder": str(self._folder / name)}
            self._runs[name] = self.airflow.trigger(f"{self.prefix}_{name}", params)
        return self._runs[name]

    def broken(self, name):
        return self._folder / name / "broken"

    def calls(self, name):
        """Return (task id, map index, process id, try) for each call so far."""
        lines = (self._folder / name / "calls").read_text().split("\n")[:-1]
        return [(id, *map(int, numbers)) for id, *numbers in map(str.split, lines)]

    def counts(self, name):
        return Counter(id for id, *_ in self.calls(name))


@pytest.fixture(scope="module", params=["bundle", "to_dag"])
def runs(request, airflow, tmp_path_factory):
    folder, prefix = tmp_path_factory.mktemp("fusing"), f"fusing_{uuid.uuid4().hex[:6]}"
    with deployed(airflow, request.param, folder, "endings", f"dags({prefix!r})"):
        started = Runs(airflow, prefix, folder)
        for name in STARTED_TOGETHER:
            started[name]
        yield started


def run_again(run, *task_ids):
    tries = {(r["task_id"], r["map_index"]): r["try_number"] for r in run.wait().instances()}
    run.clear(*task_ids)
    key = next(key for key in tries if key[0] == task_ids[0])
    wait_for(lambda: run.instance(*key)["try_number"] > tries[key], "the next try")
    return run.wait()


def logged(run, task_id, text, map_index=-1):
    log = run.log(task_id, map_index)
    assert text in log
    return log


def saved(run):
    """Return the try that did each (step id, map index) in the run's journal, which is short."""
    sql = "SELECT value FROM task_state_store WHERE run_id = ? AND key = 'dagwire.progress'"
    heads = [json.loads(row["value"]) for row in run.airflow.query(sql, run.run_id)]
    entries = (json.loads(line) for head in heads for line in head["lines"].splitlines())
    return {(id, index): try_number for (id, index, _), _, try_number, *_ in entries}


@pytest.mark.parametrize(("name", "result"), [("chain", 191), ("batch", list(range(1, 301)))])
def test_a_killed_task_repeats_only_its_last_moments(runs, name, result):
    run, index, remembered = runs[name], 0 if name == "batch" else -1, {}
    for try_number in (1, 2):
        wait_for(lambda: try_number in saved(run).values(), "a save")  # noqa: B023
        remembered = saved(run) | remembered
        os.kill(run.instance("work", index)["pid"], signal.SIGKILL)
    assert (run.wait().state, run.value("end")) == ("success", result)
    last_try = {(id, item): try_number for id, item, _, try_number in runs.calls(name)}
    assert {key: last_try[key] for key in remembered} == remembered
    assert set(remembered.values()) == {1, 2}
    assert run.instance("work", index)["try_number"] == 3


def test_a_clear_resumes_after_a_failure_and_starts_over_after_a_success(runs):
    run = runs["failing"].wait()
    assert run.states() == {"start": "success", "work": "failed", "end": "upstream_failed"}
    log = logged(run, "work", "step 'work.risky' failed: ValueError: cannot take 1")
    assert log.index("::group::work.first") < log.index("::group::work.risky")
    steps = ["work.first", "work.aside", "work.risky", "work.rescue"]
    assert [runs.counts("failing")[id] for id in steps] == [1, 1, 1, 1]

    runs.airflow.set_variable(f"{runs.prefix}_more", "4")
    assert run_again(run, "work", "end").state == "failed"
    assert [runs.counts("failing")[id] for id in steps] == [2, 2, 2, 2]

    runs.broken("failing").unlink()
    assert run_again(run, "work", "end").value("end") == 41
    assert [runs.counts("failing")[id] for id in steps] == [2, 2, 3, 3]

    assert run_again(run, "work").state == "success"
    assert [runs.counts("failing")[id] for id in steps] == [3, 3, 4, 4]


def test_a_failed_item_is_named_and_only_it_runs_again(runs):
    run = runs["failing_items"].wait()
    assert run.states() == {
        "list": "success",
        "end": "upstream_failed",
        "work[0]": "failed",
        "work[1]": "failed",
    }
    logged(run, "work", "step 'work', item 4 failed: ValueError: cannot take 4", map_index=1)
    assert run.xcoms("list")["dagwire_batch_1"] == [4, 5, 6]
    runs.broken("failing_items").unlink()
    assert run_again(run, "work", "end").value("end") == [0, 10, 20, 30, 40, 50, 60]
    items = [index for id, index, *_ in runs.calls("failing_items") if id == "work"]
    assert sorted(items) == [0, 1, 1, 2, 3, 4, 4, 5, 6]


def test_a_skipped_item_skips_a_strict_follower_even_when_that_is_cleared(runs):
    run = runs["skipping_items"].wait()
    assert (run.states()["strict"], run.value("end")) == ("skipped", [0, 2, 4])
    assert run_again(run, "strict").states()["strict"] == "skipped"


def test_every_wait_frees_the_worker_and_no_step_is_repeated(runs):
    run = runs["waiting"]
    run.answer("work", "Approve")
    assert (run.wait().value("end"), run.value("naps")) == ([3, 5], [10, 20])
    assert runs.counts("waiting") == {
        "work.first": 1,
        "work.flaky": 2,
        "work.nap": 4,
        "work.poll": 2,
        "work.approve": 2,
    }
    for step in ("work.flaky", "work.poll", "work.approve"):
        assert len({pid for id, _, pid, _ in runs.calls("waiting") if id == step}) == 2
    assert run.instance("work")["try_number"] == 1


def test_an_item_that_hangs_on_a_thread_times_out_alone(runs):
    run = runs["timeouts"].wait()
    assert (run.value("end"), run.instance("work", 0)["try_number"]) == ([0, 1, 2], 1)


def test_a_loop_gives_its_last_value_and_fails_at_its_limit(runs):
    run = runs["loops"].wait()
    for name in ("plain", "fused"):
        assert (run.value(f"{name}_end"), run.value(f"{name}_rescue")) == (7, -1)
        assert [runs.counts("loops")[f"{id}.add"] for id in (name, f"{name}_endless")] == [3, 2]
    logged(run, "fused_endless", "until is still false after the last pass")


def test_values_cross_a_batch_exactly(runs):
    sent = [{"zebra": 6.02e23, "a\0": value + 0.5} for value in range(3)]
    assert runs["exact"].wait().value("end") == repr(sent)


def test_only_a_step_that_succeeds_updates_its_asset(runs):
    run = runs["outlets"].wait()
    sql = "SELECT name FROM asset JOIN asset_event ON asset.id = asset_id WHERE source_dag_id = ?"
    assert runs.airflow.query(sql, run.dag_id) == [{"name": f"{runs.prefix}_asset_2"}]


@pytest.mark.parametrize("target", ["bundle", "to_dag"])
def test_random_graphs_give_what_they_do_in_memory(airflow, target, tmp_path):
    assert set(
        map(str, dict(differences_on_airflow(airflow, target, [2, 3], tmp_path)).values())
    ) == {"[]"}
