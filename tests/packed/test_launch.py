"""Starting a bundle: what it loads, and how it fails."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.packed.fake import parse_request, startup_details
from tests.packing.conftest import Worker
from tests.packing.projects import dag, header, manifest, pack, write


def executable(path: Path, content: bytes | bytearray) -> Path:
    path.write_bytes(content)
    path.chmod(0o755)
    return path


def test_a_parse_unpacks_nothing_and_imports_almost_nothing(
    bundle: Path, worker: Worker, tmp_path: Path
) -> None:
    tracing = executable(
        tmp_path / "python", f'#!/bin/sh\nexec "{sys.executable}" -X importtime "$@"'.encode()
    )
    dags, errors = worker.parse(bundle, DAGWIRE_PYTHON=str(tracing))

    assert (list(dags), errors) == (["sales", "stock"], "")
    assert dags["sales"]["relative_fileloc"] == "team/bundle"
    assert not worker.cache.exists()
    imported = {line.split("|")[-1].strip() for line in worker.started[-1].output.splitlines()}
    assert "dagwire._packed.protocol.parse" in imported
    assert not imported & {"sales", "msgspec", "typing", "re", "enum", "json", "site"}


def test_a_task_sees_its_project_and_nothing_of_the_worker(
    bundle: Path, worker: Worker, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "stray.py").touch()
    monkeypatch.chdir(tmp_path)
    worker.task(bundle)
    seen = worker.task(bundle, PYTHONPATH=str(tmp_path), PYTHONDONTWRITEBYTECODE="1").result

    assert (seen["finds"], seen["compiled"], seen["given"]) == ([], True, "{{ ds }}")
    assert {"sales", "sales_ref", "stock"} <= set(seen["modules"])


def test_many_first_starts_at_once_all_succeed(bundle: Path, worker: Worker) -> None:
    started = [worker.start(bundle).begin(startup_details("stock", "work")) for _ in range(6)]
    assert [each.finish().state for each in started] == ["success"] * 6
    assert len([*worker.cache.glob("runtime-*"), *worker.cache.glob("libraries-*")]) == 2


def test_a_deploy_does_not_disturb_a_running_process(
    bundle: Path, worker: Worker, tmp_path: Path
) -> None:
    deployed = Path(shutil.copy(bundle, tmp_path))
    started = worker.start(deployed, _AIRFLOW_PROCESS_CONTEXT="client")
    executable(tmp_path / "new", b"#!/bin/sh\n").replace(deployed)
    assert started.begin(startup_details("stock", "work")).finish().state == "success"


@pytest.mark.parametrize("part", ["libraries", "project", "index", "truncated"])
def test_a_damaged_bundle_fails_its_task(
    bundle: Path, worker: Worker, tmp_path: Path, part: str
) -> None:
    found, body = header(bundle)
    data = bytearray(bundle.read_bytes())
    if part == "truncated":
        del data[body + found["archives"]["project"][0] + 10 :]
    elif part == "index":
        data[body + found["index"][0] :] = bytes(len(data) - body - found["index"][0])
    else:
        data[body + found["archives"][part][0] + 100] ^= 1
    task = worker.task(executable(tmp_path / "bundle", data))

    assert task.state == "failed" or (task.process.returncode, task.requests) == (1, [])
    assert f"the bundle {tmp_path}/bundle is damaged" in task.log
    assert "Traceback" not in task.log + task.output
    assert worker.task(bundle).state == "success"


def test_a_damaged_parse_answer_is_an_import_error(
    bundle: Path, worker: Worker, tmp_path: Path
) -> None:
    found, body = header(bundle)
    data = bytearray(bundle.read_bytes())
    data[body + found["dags"][0] + 50] ^= 1
    dags, error = worker.parse(executable(tmp_path / "bundle", data))
    assert (dags, "is damaged" in error) == ({}, True)


@pytest.mark.parametrize("keep", [2048, 2052, 3000])
def test_a_damaged_header_is_named(bundle: Path, tmp_path: Path, keep: int) -> None:
    cut = executable(tmp_path / "bundle", bundle.read_bytes()[:keep])
    finished = subprocess.run([cut, "--airflow-metadata"], capture_output=True, text=True)
    message = f"dagwire: the bundle {cut} is damaged: pack and deploy it again\n"
    assert (finished.returncode, finished.stderr) == (1, message)


def test_an_unusable_cache_fails_a_task_but_not_a_parse(
    bundle: Path, worker: Worker, tmp_path: Path
) -> None:
    (tmp_path / "file").touch()
    cache = str(tmp_path / "file/cache")
    task = worker.task(bundle, DAGWIRE_CACHE_DIR=cache)

    assert (task.process.returncode, task.requests) == (1, [])
    assert f"cannot use dagwire's cache ({cache}: Not a directory)" in task.log
    assert "Traceback" not in task.log
    assert worker.parse(bundle, DAGWIRE_CACHE_DIR=cache)[1] == ""


@pytest.mark.parametrize(
    ("arguments", "environment", "status", "message"),
    [
        ([], {}, 2, "This is a dagwire bundle"),
        (["--comm=127.0.0.1:x", "--logs=127.0.0.1:x"], {}, 1, "cannot connect to Airflow"),
        ([], {"PATH": "/nowhere"}, 127, "this bundle needs Python 3."),
        ([], {"DAGWIRE_PYTHON": "/no python"}, 127, "DAGWIRE_PYTHON names /no python"),
    ],
)
def test_a_start_that_cannot_reach_airflow_says_why(
    bundle: Path, arguments: list[str], environment: dict[str, str], status: int, message: str
) -> None:
    command = [str(bundle), *arguments]
    finished = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (finished.returncode, message in finished.stderr) == (status, True)


def test_a_parse_that_was_not_announced_as_one_is_still_answered(
    bundle: Path, worker: Worker
) -> None:
    (answer,) = worker.start(bundle).begin(parse_request()).finish().requests
    assert len(answer["serialized_dags"]) == 2


def test_a_bundle_of_the_first_release_is_replaced(tmp_path: Path) -> None:
    (tmp_path / "dist").mkdir()
    start = b"#!/bin/sh\n# A dagwire bundle, format 1. Made by `dagwire pack`; do not edit.\n"
    executable(tmp_path / "dist/bundle", start)
    packed = pack(write(tmp_path, {"sales.py": dag()}))
    # Airflow 3.4.0 refuses a bundle that names a later version.
    assert manifest(packed)["sdk"]["supervisor_schema_version"] == "2026-10-30"


NO_XCOM = {"type": "XComResult", "key": "k", "value": None}
FAN_IN = """
import pathlib, sys, time
from dagwire import Client, Bundle, DagDef, TaskDef, gather
while "--comm" in str(sys.argv) and pathlib.Path({gate!r}).exists():
    time.sleep(0.01)

def one() -> int:
    return 1

def work(client: Client, numbers: list[int]) -> list[int]:
    return [*numbers, client.get_xcom(task_id="t0")]

dag, ones = DagDef("sales"), [TaskDef(f"t{{n}}", one) for n in range(10)]
for task in (*ones, TaskDef("work", work).inputs(gather([task.result for task in ones]))):
    dag.add_task(task)
bundle = Bundle(dag)
"""


def test_inputs_are_fetched_while_the_project_loads_and_once(
    tmp_path: Path, worker: Worker
) -> None:
    gate = tmp_path / "gate"
    bundle = pack(write(tmp_path / "project", {"sales.py": FAN_IN.format(gate=str(gate))}))
    gate.touch()
    run = worker.start(bundle).begin(startup_details("sales", "work"))
    asked = []
    while request := run.next_request():
        if run.kinds[-1] != "GetXCom":
            run.reply(request)
        elif run.requests[-1]["key"] != "return_value":
            run.reply(request, NO_XCOM)
        else:
            run.reply(request, NO_XCOM | {"value": len(asked)})
            asked.append(run.requests[-1]["task_id"])
            if len(asked) == 8:
                gate.unlink()
    assert asked == [*(f"t{number}" for number in range(10)), "t0"]
    assert run.finish().result == list(range(11))
