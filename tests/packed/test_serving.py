"""What only the far end of the socket can see: the requests and the log lines."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from datetime import timedelta

import pytest

from tests.packed.fake import FakeSupervisor, parse_request, startup_details

Launch = Callable[..., FakeSupervisor]


@pytest.mark.parametrize("extra", [{}, {"added_later": 1}])
def test_a_parse_gives_the_dags_with_their_location(launch: Launch, extra: dict[str, int]) -> None:
    [result] = launch().begin({**parse_request(), **extra}).finish().requests
    [dag] = [entry["data"]["dag"] for entry in result["serialized_dags"]]
    assert (dag["fileloc"], dag["relative_fileloc"]) == ("/dags/team/bundle", "team/bundle")
    assert (dag["dag_id"], result["import_errors"]) == ("native", {})


def test_logging_follows_airflows_levels(launch: Launch) -> None:
    supervisor = launch(
        AIRFLOW__LOGGING__LOGGING_LEVEL="INFO",
        AIRFLOW__LOGGING__NAMESPACE_LEVELS="app=debug, noisy=ERROR broken x=loud",
    )
    supervisor.begin(startup_details("native", "logs")).finish()
    assert [(r["logger"], r["level"], r["event"]) for r in supervisor.records[2:-1]] == 3 * [
        ("app.db", "debug", "from db"),
        ("root", "info", r"from root \udc80"),
        ("root", "error", "from root"),
    ]
    assert supervisor.records[3]["extra"] == {"rows": 3}
    assert supervisor.output == ""


def test_a_higher_level_hides_info(launch: Launch) -> None:
    supervisor = launch(AIRFLOW__LOGGING__LOGGING_LEVEL="ERROR")
    supervisor.begin(startup_details("native", "logs")).finish()
    assert {record["level"] for record in supervisor.records} == {"error"}


def test_a_body_that_calls_exit_still_reports_a_state(launch: Launch) -> None:
    assert launch().begin(startup_details("native", "exits")).finish().state == "failed"


def test_exit_hooks_run_and_leftover_threads_do_not_hold_the_process(launch: Launch) -> None:
    supervisor = launch().begin(startup_details("native", "says_goodbye")).finish()
    assert (supervisor.output, supervisor.process.returncode) == ("goodbye", 0)


@pytest.mark.parametrize("task_id", ["keeps_a_pool", "leaves_a_pool_busy"])
def test_a_process_pool_ends_with_its_task(launch: Launch, task_id: str) -> None:
    # `finish` reads until the sockets close, and a pool's workers hold them too.
    supervisor = launch().begin(startup_details("native", task_id)).finish()
    assert (supervisor.state, supervisor.process.returncode) == ("success", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux locks sockets")
def test_long_records_from_forked_workers_arrive_whole(launch: Launch) -> None:
    supervisor = launch().begin(startup_details("native", "logs_from_forks"))
    with supervisor.logs.makefile("rb") as lines:
        events = [json.loads(next(lines))["event"] for _ in range(82)]
    assert sorted(events[2:]) == [str(digit) * 300_000 for digit in range(4) for _ in range(20)]


def test_a_forked_child_is_told_that_it_has_no_client(launch: Launch) -> None:
    supervisor = launch().begin(startup_details("native", "forks")).finish()
    assert supervisor.result == 7
    assert "a forked process cannot use the task's Client" in supervisor.output


@pytest.mark.parametrize(("enabled", "queue"), [("True", "dagwire"), ("False", None)])
def test_a_trigger_takes_the_tasks_queue_only_if_triggerers_have_queues(
    launch: Launch, enabled: str, queue: str | None
) -> None:
    supervisor = launch(AIRFLOW__TRIGGERER__QUEUES_ENABLED=enabled)
    [request] = supervisor.begin(startup_details("native", "defers")).finish().requests
    assert request["queue"] == queue


def test_a_reschedule_is_never_for_now(launch: Launch) -> None:
    [request] = launch().begin(startup_details("native", "reschedules")).finish().requests
    assert request["reschedule_date"] - request["end_date"] == timedelta(seconds=10)
