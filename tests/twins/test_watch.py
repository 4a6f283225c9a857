import signal
import subprocess
import sys

import pytest

from tests.twins.project import SALES, Project


@pytest.mark.timeout(90)
def test_twins_follow_each_save_and_outlast_a_half_typed_file(project: Project) -> None:
    project.write("sales.py", SALES)
    command = [sys.executable, "-m", "dagwire_codegen", "gen", "--watch"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as watcher:

        def wait_for(words: str) -> None:
            assert watcher.stdout
            assert any(words in line for line in watcher.stdout)

        try:
            wait_for("watching")
            good = project.read("sales_ref.py")

            project.write("sales.py", SALES.replace("-> str:", "-> "))
            wait_for("syntax error")
            project.write("new/other.py", SALES)
            wait_for("wrote new/other_ref.py")
            project.write("sales.py", "")
            wait_for("no problems now")
            assert project.read("sales_ref.py") == good

            project.write("sales.tmp", SALES.replace("-> str:", "-> bytes:")).rename("sales.py")
            wait_for("wrote sales_ref.py")
            assert "TaskRef[bytes]" in project.read("sales_ref.py")
            (project.root / "sales.py").unlink()
            wait_for("removed sales_ref.py")

            watcher.send_signal(signal.SIGINT)
            assert watcher.wait() == 0
        finally:
            watcher.kill()
