"""What only the far end of the socket can see: the requests, the log lines and the imports."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import pytest

from dagwire import Bundle
from dagwire._packed.catalogue import encode_dag
from dagwire._packed.frozen import freeze
from dagwire._serialization import serialize_dag
from tests.packed import trivial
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
    assert [(r["logger"], r["level"], r["event"]) for r in supervisor.records[1:-1]] == 3 * [
        ("app.db", "debug", "from db"),
        ("root", "info", r"from root \udc80"),
        ("root", "error", "from root"),
    ]
    assert supervisor.records[2]["extra"] == {"rows": 3}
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


STORED = """
import sys
sys.path.insert(0, {folder!r})
import _socket, atexit
atexit.register(lambda: print(*sys.modules))

def connect(option):
    connection = _socket.socket()
    connection.connect((b"127.0.0.1", int(option.rpartition(":")[2])))
    return connection

class Stored:
    def prepare(self): pass
    def first_inputs(self, dag_id, task_id): return []
    def dags(self): return [{dag!r}], []
    def task(self, dag_id, task_id):
        from dagwire._packed.frozen import thaw
        return thaw({tasks!r}[task_id])

print(*sys.modules)
from dagwire._packed.launch.serving import serve
serve(connect(sys.argv[1]), connect(sys.argv[2]), Stored())
"""


@pytest.fixture
def stored(tmp_path: Path) -> Path:
    """Serves from stored bytes, as a packed bundle does. Prints its modules before and after."""
    plan = Bundle(trivial.build()).plans["trivial"]
    tasks = {task_id: freeze(task) for task_id, task in plan.tasks.items()}
    folder = str(Path(__file__).parents[2])
    script = tmp_path / "stored.py"
    script.write_text(STORED.format(folder=folder, dag=encode_dag(plan, "q"), tasks=tasks))
    return script


def imported(supervisor: FakeSupervisor) -> set[str]:
    before, after = supervisor.output.splitlines()
    return set(after.split()) - set(before.split())


def test_a_parse_from_stored_bytes_imports_next_to_nothing(launch: Launch, stored: Path) -> None:
    supervisor = launch(stored, _AIRFLOW_PROCESS_CONTEXT="client").begin(parse_request()).finish()
    expected = serialize_dag(
        Bundle(trivial.build()).plans["trivial"],
        fileloc="/dags/team/bundle",
        relative_fileloc="team/bundle",
        queue="q",
        terse=True,
    )
    assert supervisor.requests[0]["serialized_dags"] == [{"data": expected}]
    others = {name for name in imported(supervisor) if not name.startswith("dagwire._packed")}
    assert others <= {"dagwire", "__future__", "_json", "gc", "warnings", "time"}


def test_a_plain_task_makes_only_the_requests_it_needs(launch: Launch, stored: Path) -> None:
    supervisor = launch(stored).begin(startup_details("trivial", "increment"))
    supervisor.reply(supervisor.next_request(), {"type": "XComResult", "key": "k", "value": 1})
    assert supervisor.finish().kinds == ["GetXCom", "SetXCom", "SucceedTask"]
    assert supervisor.result == 2
    assert [r["event"] for r in supervisor.records] == ["Running increment(), try 1", "Succeeded"]


def loaded_by_msgspec() -> set[str]:
    """Beside typing_extensions, which a bundle does not have, it loads more."""
    program = "import msgspec, sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
