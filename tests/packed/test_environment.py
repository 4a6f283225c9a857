"""A bundle is a Python environment of its own, and no task changes it for another."""

import pytest

from tests.packed.fake import startup_details
from tests.packing.projects import dag, pack, pyproject, refusal, wheel, write

TASKS = """
import multiprocessing, os, shutil, subprocess, sys, sysconfig
from importlib import metadata
from pathlib import Path
import tool
from dagwire import Bundle, Client, DagDef, TaskDef

def said(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()

def commands() -> list[str]:
    alone = said(shutil.which("tool"), "bare", env={})
    return [said("tool", "a b"), alone, said("own"), said("old-tool"), said("shell-tool")]

FINDS = '''
from importlib.util import find_spec
print(*[name for name in ("tool", "own", "dagwire", "airflow", "stray") if find_spec(name)])
'''

def finds():
    return said(sys.executable, "-c", FINDS)

def children() -> list[str]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return [finds(), said("python3", "-c", FINDS), pool.apply(finds)]

def helpers() -> list[object]:
    from multiprocessing import util
    as_joblib_does = said(sys.executable, *util._args_from_interpreter_flags(), "-c", FINDS)
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return [as_joblib_does, pool.apply(os.getenv, ["TOOL_PID"]) != str(os.getpid())]

def entry_points() -> list[object]:
    [plugin] = metadata.entry_points(group="tool.plugins")
    return [plugin.load()(), Path(sysconfig.get_path("scripts"), "tool").exists()]

def writes(client: Client) -> list[str]:
    files = [Path(__file__).with_name("query.sql"), Path(tool.__file__).with_name("data.txt")]
    seen = [file.read_text() for file in files]
    for file in files:
        file.write_text("changed")
    client.get_variable("pause")
    return seen

AT_IMPORT = [file.name for file in Path().glob("*.sql")]

def relative() -> list[object]:
    return [AT_IMPORT, said("cat", "query.sql")]

dag = DagDef("sales")
for body in (commands, children, helpers, entry_points, writes, relative):
    dag.add_task(TaskDef(body.__name__, body))
bundle = Bundle(dag)
"""
SETTINGS = """
[project.scripts]
own = "own:main"
[project.entry-points."tool.plugins"]
mine = "own:plugin"
[tool.uv.sources]
tool = { path = "tool-1-py3-none-any.whl" }
"""
TOOL = {
    "tool/__init__.py": "import sys\ndef main(): print('tool', *sys.argv[1:])",
    "tool/data.txt": "data",
    "tool.pth": "import os; os.environ['TOOL_PID'] = str(os.getpid())",
    "tool-1.data/scripts/old-tool": "#!python\nimport tool\nprint(__name__)",
    "tool-1.data/scripts/shell-tool": "#!/bin/sh\necho shell",
}


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    files = {
        "sales.py": TASKS,
        "own.py": "def main(): print('own')\ndef plugin(): return 'plugged'",
        "query.sql": "select",
        "pyproject.toml": pyproject("tool", rest=SETTINGS),
        "tool-1-py3-none-any.whl": wheel("tool", TOOL, scripts="tool = tool:main"),
    }
    return pack(write(tmp_path_factory.mktemp("environment"), files))


def test_commands_are_on_the_path(packed, worker):
    cache = str(worker.folder / "it's é" / ("long" * 60))
    task = worker.task(packed, task_id="commands", DAGWIRE_CACHE_DIR=cache)
    assert task.state == "success", task.log + task.output
    assert task.result == ["tool a b", "tool bare", "own", "__main__", "shell"]


def test_child_pythons_see_the_bundle_and_not_airflow(packed, worker, tmp_path):
    (tmp_path / "stray.py").touch()
    task = worker.task(packed, task_id="children", PYTHONPATH=str(tmp_path))
    assert task.result == ["tool own dagwire"] * 3


def test_the_helpers_of_process_pools_get_the_packages_and_their_pth_files(packed, worker):
    assert worker.task(packed, task_id="helpers").result == ["tool own dagwire", True]


def project_with_tool(folder, wiring):
    tool = TOOL | {"tool/broken.py": "def make(): raise ValueError('no')"}
    files = {
        "sales.py": f"{wiring}\n{dag()}",
        "pyproject.toml": pyproject("tool", rest=SETTINGS),
        "tool-1-py3-none-any.whl": wheel("tool", tool, scripts="tool = tool:main"),
    }
    return write(folder, files)


def test_the_wiring_has_the_bundles_commands_when_it_is_packed(tmp_path):
    wiring = "import subprocess\nassert subprocess.check_output(['tool', 'ls']) == b'tool ls\\n'"
    assert pack(project_with_tool(tmp_path, wiring)).exists()


def test_an_error_inside_a_library_is_shown_at_the_projects_line(tmp_path):
    said = refusal(project_with_tool(tmp_path, "import tool.broken\ntool.broken.make()"))
    assert "sales.py:2:1: error: importing sales.py raised ValueError: no" in said


def test_entry_points_and_the_scripts_folder_are_found(packed, worker):
    for _ in ("first start", "later start"):
        assert worker.task(packed, task_id="entry_points").result == ["plugged", True]


def test_a_relative_path_leads_to_the_projects_files(packed, worker):
    assert worker.task(packed, task_id="relative").result == [["query.sql"], "select"]


def test_what_a_task_writes_reaches_no_later_task(packed, worker):
    def start():
        task = worker.start(packed).begin(startup_details("sales", "writes"))
        return task, task.next_request()

    def result(task, request):
        task.reply(request, {"type": "VariableResult", "key": "pause", "value": ""})
        return task.finish().result

    first, while_first_runs = start(), start()
    assert result(*first) == result(*while_first_runs) == result(*start()) == ["select", "data"]
