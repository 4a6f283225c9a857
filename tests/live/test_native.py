"""A native Dag's tasks on real Airflow: their logs, their deaths and their waits."""

from __future__ import annotations

import json
from collections.abc import Iterator

import pytest

from tests.live.deploying import Project, failure, result
from tools.local_airflow import LocalAirflow, Run, wait_for

pytestmark = pytest.mark.live
Runs = dict[str, Run]
PASSWORD = "p@ss w/rd\\1"


@pytest.fixture(scope="module")
def project(airflow: LocalAirflow, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Project]:
    project = Project(airflow, "native", tmp_path_factory.mktemp("native"))
    project.deploy(project.pack()).wait()
    yield project
    project.remove()


@pytest.fixture(scope="module")
def runs(project: Project) -> Runs:
    extra = json.dumps({"api_token": "token-in-extra", "region": "north-pole"})
    project.airflow.set_connection(project.prefix, password=PASSWORD, extra=extra)
    project.airflow.set_variable(f"{project.prefix}_password", "value-of-variable")
    names = ("running", "waiting", "requests", "killed", "unbuildable")
    runs = {name: project.trigger(name) for name in names}
    runs["waiting"].answer("asks", "that")
    return runs


def seconds(run: Run, task_id: str) -> float:
    row = run.instance(task_id)
    return (row["end_date"] - row["start_date"]).total_seconds()


def test_each_line_reaches_the_log_once_at_its_level(runs: Runs) -> None:
    result(runs["running"], "speaks")
    said = [
        (record["event"].rpartition("said ")[2], record["level"])
        for record in runs["running"].records("speaks")
        if "said " in record["event"]
    ]
    assert sorted(said) == [
        ("at info", "info"),
        ("at warning", "warning"),
        ("by a child", "info"),
        ("to stderr", "error"),
        ("with no newline", "info"),
        ("with print: naïve ✓", "info"),
        ("with warn", "warning"),
    ]


def test_secrets_are_masked_wherever_they_are_written(runs: Runs) -> None:
    log = failure(runs["running"], "leaks")
    for way in ("print", "variable", "own", "child", "ValueError: traceback"):
        assert f"{way} ***" in log
    for masked in ("db://me:***@host", "extra *** north-pole", "record '***'"):
        assert masked in log
    for secret in ("w/rd", "w%2Frd", "token-in-extra", "value-of-variable", "made-up-secret"):
        assert secret not in log
    assert runs["running"].instance("leaks")["retry_reason"] == "ValueError: traceback ***"


def test_a_traceback_shows_the_users_frames_only(runs: Runs) -> None:
    log = failure(runs["running"], "leaks")
    assert 'running.py", line' in log
    assert "_supervisor" not in log
    assert "_execution" not in log


def test_eight_threads_each_get_their_own_reply(runs: Runs) -> None:
    assert result(runs["running"], "threads") == [[number] * 2 for number in range(8)]


def test_a_value_of_tens_of_megabytes_crosses_an_edge(runs: Runs) -> None:
    assert result(runs["running"], "measure") == [20_000_003, "end"]


def test_a_failed_try_is_retried(runs: Runs) -> None:
    assert result(runs["running"], "flaky") == 2
    assert "OSError: not yet" in runs["running"].log("flaky", try_number=1)


@pytest.mark.parametrize(
    ("task_id", "cause"),
    [
        ("overruns", "TaskTimeoutError"),
        ("ignores_signals", "did not stop when told to"),
        ("holds_the_gil", "in holds_the_gil"),
    ],
)
def test_execution_timeout_ends_the_task(runs: Runs, task_id: str, cause: str) -> None:
    log = failure(runs["running"], task_id)
    assert cause in log
    # Airflow's own backstop, and its wait for a child that holds the output, both take a minute.
    assert seconds(runs["running"], task_id) < 50


def test_sigterm_cancels_the_task(runs: Runs) -> None:
    log = failure(runs["running"], "terminated")
    assert "cancelled is True" in log
    assert "SIGTERM" in log


def test_the_alert_runs_after_sigkill_and_the_run_stays_failed(runs: Runs) -> None:
    assert result(runs["killed"], "alert") == "paged"
    assert (runs["killed"].state, runs["killed"].states()["work"]) == ("failed", "failed")


def test_a_constructor_that_raises_is_reported_as_that(runs: Runs) -> None:
    log = failure(runs["unbuildable"], "work")
    assert "TaskLoadError" in log
    assert "no licence file" in log


def test_a_deferred_task_comes_back_with_the_event(runs: Runs) -> None:
    assert result(runs["waiting"], "defers") == "2020-01-01T00:00:00Z"


def test_an_asking_task_comes_back_with_the_answer(runs: Runs) -> None:
    assert result(runs["waiting"], "asks") == "that"


def test_a_rescheduled_task_uses_no_retry(runs: Runs) -> None:
    assert result(runs["waiting"], "reschedules") == 2
    assert runs["waiting"].instance("reschedules")["try_number"] == 1


def test_a_skip_logs_its_reason(runs: Runs) -> None:
    assert runs["waiting"].wait().states()["skips"] == "skipped"
    assert "nothing to do" in runs["waiting"].log("skips")


@pytest.mark.parametrize(
    ("task_id", "cause"),
    [
        ("waits_too_long", "the trigger did not fire before the Defer's timeout"),
        ("unanswered", "nobody answered before the Ask's timeout"),
        ("never_ready", "still not ready"),
        ("unknown_trigger", "the trigger failed: ModuleNotFoundError: No module named 'no'"),
        ("wrong_arguments", "unexpected keyword argument 'when'"),
        ("unsendable_arguments", "kwargs.moment is of type object"),
        ("triggers_nothing", "DagNotFoundError"),
    ],
)
def test_a_wait_that_cannot_work_fails_with_its_cause(runs: Runs, task_id: str, cause: str) -> None:
    assert cause in failure(runs["waiting"], task_id)


def test_variables_are_set_read_and_deleted(runs: Runs) -> None:
    assert result(runs["requests"], "variables") == ["kept", None, None]


def test_the_state_stores_keep_delete_and_clear(runs: Runs) -> None:
    run = runs["requests"]
    assert result(run, "stores") == [0, None, None] * 2
    kept = run.airflow.query(
        "SELECT key, expires_at FROM task_state_store WHERE dag_id = ?", run.dag_id
    )
    assert kept == [{"key": "forever", "expires_at": None}]


def test_chained_maps_feed_a_branch_that_stays_skipped_when_cleared(runs: Runs) -> None:
    run = runs["requests"]
    assert result(run, "all_odd") is False
    assert run.states()["celebrate"] == "skipped"
    run.clear("celebrate")
    assert run.wait().states()["celebrate"] == "skipped"


def test_an_asset_event_starts_its_consumer(project: Project, runs: Runs) -> None:
    result(runs["requests"], "stores")
    [run] = wait_for(lambda: project.airflow.runs(f"{project.prefix}_consumer"), "the consumer")
    assert result(run, "read") == [True, {"rows": 3}, [{"rows": 3}], True, None]
