"""Kills and full disks. DAGWIRE_TEST_KILLS=100 makes a campaign of it."""

from __future__ import annotations

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dagwire._packed.launch import unpacking
from dagwire_codegen.packing.archives import Archive
from dagwire_codegen.packing.worker import WorkerSpec
from tests.packed.fake import startup_details
from tests.packing.conftest import Worker
from tests.packing.projects import dag, pack, write

KILLS = int(os.environ.get("DAGWIRE_TEST_KILLS", "3"))
pytestmark = pytest.mark.timeout(600 + 30 * KILLS)


def kill_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def contents(cache: Path) -> dict[Path, bytes]:
    files = (file for file in cache.glob("[a-z]*/files/**/*") if file.is_file())
    return {file.relative_to(cache): file.read_bytes() for file in files}


def pack_command(folder: Path) -> list[str]:
    return [sys.executable, "-m", "dagwire_codegen", "pack", str(folder), f"--outdir={folder}/dist"]


def test_a_killed_unpacking_is_never_used(bundle: Path, worker: Worker) -> None:
    first = worker.start(bundle)
    started = time.monotonic()
    first.begin(startup_details("stock", "work")).next_request()
    duration = time.monotonic() - started
    whole = contents(worker.cache)
    chance = random.Random(0)
    for _ in range(KILLS):
        shutil.rmtree(worker.cache)
        victim = worker.start(bundle)
        time.sleep(chance.uniform(0, duration))
        kill_group(victim.process)
        assert worker.task(bundle, "stock").state == "success"
        assert contents(worker.cache) == whole
        while worker.started:
            worker.started.pop().close()


def test_a_killed_pack_leaves_a_whole_bundle_and_a_sound_cache(
    bundle: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    folder = shutil.copytree(bundle.parent.parent, tmp_path / "project")
    (folder / "more.txt").touch()
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    started = time.monotonic()
    subprocess.run(pack_command(folder), check=True, capture_output=True)
    duration = time.monotonic() - started
    output = folder / "dist/bundle"
    old, new = bundle.read_bytes(), output.read_bytes()
    chance = random.Random(0)
    for _ in range(KILLS):
        shutil.rmtree(tmp_path / "cache")
        output.write_bytes(old)
        victim = subprocess.Popen(pack_command(folder), process_group=0)
        time.sleep(chance.uniform(0, duration))
        kill_group(victim)
        assert output.read_bytes() in (old, new)
        assert pack(folder).read_bytes() == new


def test_an_interrupted_pack_does_not_wait_for_the_compiler(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def interrupt(*_: object) -> None:
        raise SystemExit(143)

    archive = Archive(tmp_path)
    archive.tree.mkdir()
    slow = "import time; time.sleep(60); open('finished', 'w')"
    monkeypatch.setattr(unpacking, "_COMPILER", slow)
    monkeypatch.setattr(Archive, "_add", interrupt)
    with pytest.raises(SystemExit):
        archive.seal(WorkerSpec())
    assert not (archive.tree / "finished").exists()


def test_a_trial_that_hangs_ends_with_its_pack(tmp_path: Path) -> None:
    top = "import os, time\nwhile time.time() > 5e9: os.path.exists('.')"
    write(tmp_path, {"sales.py": dag(top=top)})

    def children(process: object) -> list[str]:
        return Path(f"/proc/{process}/task/{process}/children").read_text().split()

    def spins(process: str) -> bool:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{process}/status").read_text()
            return "NoNewPrivs:\t1" in status and "Threads:\t2" in status
        return False

    victim = subprocess.Popen(pack_command(tmp_path), process_group=0)
    try:
        trials: list[str] = []
        while not trials:
            assert victim.poll() is None
            time.sleep(0.1)
            with contextlib.suppress(OSError):
                trials = [t for build in children(victim.pid) for t in children(build) if spins(t)]
        victim.terminate()
        victim.wait()
        deadline = time.monotonic() + 20
        while any(map(spins, trials)):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    finally:
        kill_group(victim)


def with_file_limit(kilobytes: int) -> str:
    """Writes past the limit are cut short and then fail, just as on a full disk."""
    return f"ulimit -f {2 * kilobytes}; exec"


@pytest.mark.parametrize("kilobytes", [20, 420])
def test_a_full_disk_fails_the_task_and_spoils_nothing(
    bundle: Path, worker: Worker, tmp_path: Path, kilobytes: int
) -> None:
    cramped = tmp_path / "cramped"
    cramped.write_text(f'#!/bin/sh\n{with_file_limit(kilobytes)} "{bundle}" "$@"')
    cramped.chmod(0o755)
    task = worker.task(cramped)

    assert (task.process.returncode, task.requests) == (1, [])
    assert "cannot use dagwire's cache" in task.log
    assert worker.task(bundle).state == "success"


def test_a_full_disk_fails_pack_and_leaves_the_previous_bundle(
    bundle: Path, tmp_path: Path
) -> None:
    folder = shutil.copytree(bundle.parent.parent, tmp_path / "project")
    (folder / "data").write_bytes(random.Random(0).randbytes(900_000))
    command = ["sh", "-c", f'{with_file_limit(1000)} "$@"', "sh", *pack_command(folder)]
    finished = subprocess.run(command, capture_output=True, text=True)

    assert (finished.returncode, "File too large" in finished.stderr) == (1, True)
    assert "Traceback" not in finished.stderr
    assert [file.read_bytes() for file in (folder / "dist").iterdir()] == [bundle.read_bytes()]
