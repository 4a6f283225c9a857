"""Whatever the supervisor does wrong, the cause is named, nothing hangs and nothing succeeds."""

from __future__ import annotations

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from tests.packed.fake import SERVED, FakeSupervisor, framed, startup_details
from tools.airflow_client import wait_for

Launch = Callable[..., FakeSupervisor]
VARIABLE = {"type": "VariableResult", "key": "v", "value": "four"}
UNPROCESSABLE = {
    "type": "ErrorResponse",
    "error": "API_SERVER_ERROR",
    "detail": {
        "status_code": 422,
        "message": "Error",
        "detail": {"detail": {"message": "no good"}},
    },
}


def start(launch: Launch, task_id: str, **environment: str) -> FakeSupervisor:
    return launch(**environment).begin(startup_details("native", task_id))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "closed the socket"),
        (framed(0, startup_details("native", "nothing"), None)[:50], "50 bytes into a frame"),
        (b"GET / HTTP/1.1\r\n", "malformed frame"),
        (b"\x00\x00\x00\x02\x93\xc1", "malformed frame"),
        (framed(0, {"type": "StartupDetails"}, None), "malformed StartupDetails"),
        (framed(0, {"type": "Hello"}, None), "began with 'Hello'"),
    ],
    ids=["closed", "cut", "not-a-frame", "not-msgpack", "incomplete", "unknown"],
)
def test_a_bad_first_frame_is_named(launch: Launch, data: bytes, cause: str) -> None:
    supervisor = launch()
    supervisor.comm.sendall(data)
    supervisor.comm.shutdown(socket.SHUT_WR)
    supervisor.finish()
    assert cause in supervisor.log
    assert (supervisor.process.returncode, supervisor.requests) == (1, [])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"garbage!", "malformed frame"),
        (framed(99, VARIABLE, None), "answered request 99 instead of 1"),
        (framed(1, VARIABLE, None)[:-1], "stopped sending"),
    ],
    ids=["malformed", "wrong-id", "stalled"],
)
def test_a_bad_reply_fails_even_a_task_that_ignores_it(
    launch: Launch, data: bytes, cause: str
) -> None:
    supervisor = start(launch, "swallows_errors", STALL_SECONDS="0.1")
    supervisor.next_request()
    supervisor.comm.sendall(data)
    supervisor.finish()
    assert cause in supervisor.log
    assert (supervisor.process.returncode, supervisor.kinds) == (1, ["GetVariable"])


def test_a_socket_that_closes_mid_task_is_named(launch: Launch) -> None:
    supervisor = start(launch, "variable")
    supervisor.next_request()
    supervisor.comm.close()
    supervisor.finish()
    assert "GetVariable failed: the supervisor closed the socket" in supervisor.log
    assert supervisor.process.returncode == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"body": {"type": "OKResponse", "ok": True}}, "malformed VariableResult"),
        ({"error": UNPROCESSABLE}, "Airflow refused GetVariable (422): no good"),
        ({"body": {"type": "ErrorResponse", "error": "PERMISSION_DENIED"}}, "PERMISSION_DENIED"),
    ],
)
def test_a_refusal_is_not_taken_for_a_miss(launch: Launch, reply: Any, cause: str) -> None:
    supervisor = start(launch, "variable")
    supervisor.reply(supervisor.next_request(), **reply)
    assert supervisor.finish().state == "failed"
    assert cause in supervisor.log


def test_a_request_that_the_supervisor_drops_fails_the_task(launch: Launch) -> None:
    supervisor = start(launch, "variable", PROBE_AFTER_SECONDS="0.05")
    supervisor.next_request()
    supervisor.finish()
    assert "could not read the request" in supervisor.log
    assert "TaskState" in supervisor.kinds


def test_a_slow_reply_is_waited_for(launch: Launch) -> None:
    supervisor = start(launch, "variable", PROBE_AFTER_SECONDS="0.05")
    request, probe = supervisor.next_request(), supervisor.next_request()
    supervisor.reply(request, VARIABLE)
    supervisor.reply(probe)
    assert supervisor.finish().result == 4


def test_frames_may_arrive_a_byte_at_a_time(launch: Launch) -> None:
    supervisor = launch()
    for byte in framed(0, startup_details("native", "variable"), None):
        supervisor.comm.sendall(bytes([byte]))
    for byte in framed(supervisor.next_request(), VARIABLE, None):
        supervisor.comm.sendall(bytes([byte]))
        time.sleep(0.001)
    assert (supervisor.finish().result, supervisor.state) == (4, "success")


def test_a_timeout_in_the_middle_of_a_reply_is_still_reported(
    launch: Launch, tmp_path: Path
) -> None:
    supervisor = start(launch, "impatient")
    supervisor.reply(supervisor.next_request())
    reply = framed(supervisor.next_request(), VARIABLE, None)
    supervisor.comm.sendall(reply[:9])
    wait_for(lambda: "interrupted" in (tmp_path / "output").read_text(), "the timeout")
    supervisor.comm.sendall(reply[9:])
    assert supervisor.finish().state == "failed"
    assert "TaskTimeoutError" in supervisor.log


def test_sigterm_in_the_middle_of_a_request_leaves_the_stream_whole(launch: Launch) -> None:
    supervisor = start(launch, "pushes_a_lot")
    supervisor.comm.recv(1, socket.MSG_PEEK)
    supervisor.process.send_signal(signal.SIGTERM)
    assert len(supervisor.finish().result) == 30_000_000
    assert supervisor.state is not None


def test_a_body_that_holds_the_gil_is_killed_with_its_stack(launch: Launch) -> None:
    supervisor = start(launch, "holds_the_gil", GIL_GRACE_SECONDS="1").finish()
    assert (supervisor.process.returncode, supervisor.kinds) == (1, ["SetExecutionTimeout"])
    assert "Timeout" in supervisor.output
    assert "in holds_the_gil" in supervisor.output


def test_when_the_log_socket_closes_logs_go_to_stderr(launch: Launch) -> None:
    supervisor = launch()
    supervisor.logs.close()
    supervisor.begin(startup_details("native", "logs")).finish()
    assert "[error] root: from root" in supervisor.output
    assert supervisor.state == "success"


@pytest.mark.parametrize("task_id", ["defers", "asks", "reschedules"])
def test_a_wait_that_airflow_refuses_fails_the_task(launch: Launch, task_id: str) -> None:
    supervisor = start(launch, task_id)
    supervisor.reply(supervisor.next_request(), error=UNPROCESSABLE)
    assert supervisor.finish().state == "failed"
    assert "no good" in supervisor.log


def test_an_inactive_outlet_fails_the_task_rather_than_lose_its_event(launch: Launch) -> None:
    supervisor = start(launch, "produces")
    inactive = [{"type": "Asset", "name": "table", "uri": "table"}]
    supervisor.reply(supervisor.next_request(), {"inactive_assets": inactive})
    assert supervisor.finish().state == "failed"
    assert "Asset('table', uri='table') as inactive" in supervisor.log
    assert supervisor.output.startswith("alert: Airflow holds Asset('table'")


def test_an_unknown_kind_of_binding_is_refused_by_name(launch: Launch) -> None:
    bindings = [{"kind": "secret", "name": "token", "value": "key"}]
    details = startup_details("native", "nothing", arg_bindings=bindings)
    supervisor = launch().begin(details).finish()
    assert (supervisor.process.returncode, supervisor.requests) == (1, [])
    assert "unknown kind 'secret'" in supervisor.log


@pytest.mark.parametrize(
    ("settings", "count", "seconds"),
    [({}, 2, 60), ({}, 3, None), ({"RETRIES": "0"}, 0, None), ({"RETRY_DELAY": "15"}, 0, 15)],
)
def test_a_missing_task_is_rescheduled_and_then_fails(
    launch: Launch, settings: dict[str, str], count: int, seconds: int | None
) -> None:
    environment = {f"AIRFLOW__WORKERS__MISSING_DAG_{key}": text for key, text in settings.items()}
    supervisor = launch(**environment)
    supervisor.begin(startup_details("native", "gone", task_reschedule_count=count)).finish()
    [request] = supervisor.requests
    if seconds is None:
        assert request["state"] == "failed"
    else:
        assert (request["reschedule_date"] - request["end_date"]).total_seconds() == seconds
    assert "has no task 'gone' of Dag 'native'" in supervisor.log


@pytest.mark.parametrize("chosen", [[], ["Maybe"], ["Approve", "Reject"]])
def test_a_bad_answer_fails_the_task(launch: Launch, chosen: list[str]) -> None:
    stored = {"options": ["Approve", "Reject"], "event": {"chosen_options": chosen}}
    details = startup_details("native", "asks", next_method="dagwire_answer", next_kwargs=stored)
    supervisor = launch().begin(details).finish()
    assert supervisor.state == "failed"
    assert "the answer must be one of ['Approve', 'Reject']" in supervisor.log


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [([], 2, "needs --comm=HOST:PORT"), (["--comm=127.0.0.1:x"], 2, "dagwire run")],
)
def test_serving_by_hand_says_what_to_do(arguments: list[str], status: int, cause: str) -> None:
    done = subprocess.run([sys.executable, SERVED, *arguments], capture_output=True, text=True)
    assert done.returncode == status
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
