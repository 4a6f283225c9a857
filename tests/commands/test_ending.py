"""How a command ends when it is stopped, or has nowhere to write."""

import signal
import subprocess
from pathlib import Path

import pytest

from tests.commands.workspace import DAGWIRE, Workspace

STOPPED = """
@Builder.Dag
class Demo:
    @Builder.Task(retries=3)
    def first(self, ctx: Context) -> None:
        try:
            os.kill(os.getpid(), {number})
            time.sleep(60)
        finally:
            print("cleaned up", ctx.cancelled.is_set())
    @Builder.Task(trigger_rule="all_done")
    def second(self) -> None: print("went on")
    @wiring
    def flow(f: DemoRef) -> None:
        f.after(f.first()).second()
"""
ONE_TASK = """
from dagwire import DagDef, TaskDef
def work() -> None: print("working")
dag = DagDef("one").add_task(TaskDef("work", work))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_task_and_ends_the_run(cli: Workspace, number: int) -> None:
    cli.dag(STOPPED.format(number=int(number)))
    ignored = signal.signal(number, signal.SIG_DFL)  # Under nohup, the command would inherit that.
    try:
        ended = cli.spawn("run")
    finally:
        signal.signal(number, ignored)
    assert ended == (128 + number, "cleaned up True\n", "")


def test_a_signal_during_an_import_runs_its_finally_blocks(cli: Workspace) -> None:
    stop = "import os, time\ntry: os.kill(os.getpid(), 15); time.sleep(60)\nfinally: print('left')"
    cli.write("one.py", stop + ONE_TASK)
    assert cli.spawn("check") == (143, "", "left\n")


def test_a_stopped_pack_leaves_no_file_and_no_process(cli: Workspace, tmp_path_factory) -> None:
    scratch = tmp_path_factory.mktemp("scratch")
    stop = (
        "import os, sys, time\n"
        "if not sys.flags.no_site: os.kill(os.getppid(), 15)\n"
        "time.sleep(600)\n"
    )
    cli.write("one.py", stop + ONE_TASK)
    # A build that lived on would hold the pipe open, and this call with it.
    assert cli.spawn("pack", TMPDIR=str(scratch)).status == 143
    assert not any(scratch.glob("dagwire-*"))
    assert not Path("dist").exists()


@pytest.mark.parametrize("command", ["run >&-", "check >&- 2>&- <&-", "serialize >&-"])
def test_closed_streams_change_nothing(cli: Workspace, command: str) -> None:
    cli.write("one.py", ONE_TASK)
    ended = subprocess.run(["sh", "-c", f'"$@" {command}', "sh", *DAGWIRE], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_renamed_file_that_imports_its_old_twin_fails_at_once(cli: Workspace) -> None:
    cli.dag(STOPPED.format(number=0)).rename("orders.py")
    before = cli.files()
    (error,) = cli("run").errors
    assert error.startswith("orders.py:6:1: error: ")
    assert "import the twin by its new name" in error
    assert cli.files() == before
