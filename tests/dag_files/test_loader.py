"""Which files are loaded, and that no file can hide or change another's result."""

import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from dagwire_codegen.dag_files.finding import find_dags_folders
from dagwire_codegen.dag_files.loader import loading
from tests.commands.workspace import DAGWIRE

IMPORTS = "import os, sys\nfrom airflow.sdk import DAG, BaseHook, BaseOperator, Variable\n"


def dag(name, before=""):
    return f"{IMPORTS}{before}\nwith DAG({name}):\n    BaseOperator(task_id='only')\n"


def load_dag_files(path, **options):
    with loading(find_dags_folders(path), **options) as wait:
        return wait()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def listing(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_folder_loads_as_on_airflow_whatever_its_files_do(tmp_path, monkeypatch):
    server = socket.create_server(("127.0.0.1", 0))
    port = server.getsockname()[1]
    counted = "import common.state as state; state.seen.append(1)"
    files = {
        "airflow.cfg": "[core]\nmax_active_runs_per_dag = 7\n"
        f"[database]\nsql_alchemy_conn = postgresql://127.0.0.1:{port}/airflow\n",
        "config/airflow_local_settings.py": "def task_policy(task): task.queue = 'by_policy'\n"
        "def get_dagbag_import_timeout(path): return 3 if path.endswith('hangs.py') else 300",
        "plugins/from_plugins.py": "NAME = 'plugins'",
        "include/from_include.py": "NAME = 'include'",
        "dags/common/state.py": "seen = []",
        "dags/.airflowignore": "old/\n*_draft.py\n!kept_draft.py\n",
        "dags/old/ignored.py": dag("1 / 0"),
        "dags/a_draft.py": dag("1 / 0"),
        "dags/kept_draft.py": dag("'kept'"),
        "dags/no_markers.py": "1 / 0",
        "dags/first.py": dag("f'first{len(state.seen)}'", counted + "; os.environ['X'] = '1'"),
        "dags/second.py": dag("f'second{len(state.seen)}' + os.getenv('X', '')", counted),
        "dags/team/paths.py": dag(
            "a.NAME + b.NAME", "import from_plugins as a, include.from_include as b"
        ),
        "dags/saved.py": "\ufeff" + dag("'saved'", "# é").replace("\n", "\r\n"),
        "dags/twice.py": dag("'kept'"),
        "dags/uses_saved.py": f"{IMPORTS}import saved",
        "dags/exits.py": dag("'x'", "sys.exit(0)"),
        "dags/quits.py": dag("'x'", "os._exit(3)"),
        "dags/crashes.py": dag("'x'", "os.kill(os.getpid(), 9)"),
        "dags/hangs.py": dag("'x'", "import time; time.sleep(100)"),
        "dags/syntax.py": dag("'x'", "def ("),
        "dags/cycle.py": dag("'cycle'") + "    a = BaseOperator(task_id='a'); a >> a\n",
        "dags/variables.py": dag(
            "name", "name = Variable.get('a', 'default') + Variable.get('b') + Variable.get('c')"
        ),
        "dags/connection.py": dag("'connection'", "BaseHook.get_connection('db').host.upper()"),
        "dags/needs_json.py": dag("Variable.get('j', deserialize_json=True)['id']"),
        "dags/needs_env.py": dag("os.environ['NOT_SET_HERE']"),
        "dags/online.py": dag(
            "'x'", f"import socket; socket.socket().connect(('127.0.0.1', {port}))"
        ),
    }
    write(tmp_path, files)
    with zipfile.ZipFile(tmp_path / "dags/packed.zip", "w") as archive:
        archive.writestr("inside.py", dag("'zipped'"))
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW_VAR_C", "_set")
    monkeypatch.delenv("AIRFLOW_CONFIG", raising=False)
    before = listing(tmp_path)

    loaded = load_dag_files(tmp_path, serialize=True)

    dags = {each.id: each.serialized["dag"] for file in loaded for each in file.dags}
    assert sorted(dags) == [
        *("connection", "default1_set", "first1", "kept", "pluginsinclude", "saved"),
        *("second1", "zipped"),
    ]
    assert dags["kept"]["max_active_runs"] == 7
    assert dags["kept"]["tasks"][0]["__var"]["queue"] == "by_policy"
    said = {
        file.path.stem: [f"{each.span.line} {each.label} {each.message}" for each in file.problems]
        for file in loaded
        if file.problems
    }
    expected = {
        "twice": ["4 error: the Dag id 'kept' is also in kept_draft.py"],
        "uses_saved": ["4 error: both saved.py and uses_saved.py make the Dag 'saved'"],
        "exits": ["3 error: importing exits.py raised SystemExit"],
        "quits": ["1 error: importing quits.py ended the process with status 3"],
        "crashes": ["1 error: importing crashes.py ended the process with SIGKILL"],
        "hangs": ["3 error: importing hangs.py raised ImportTimeout: Airflow allows a file 3 s"],
        "syntax": ["3 error: syntax error"],
        "cycle": ["4 error: Airflow refuses the Dag 'cycle': Cycle detected"],
        "variables": [f"3 warning: the Variable {key!r} is read" for key in "abc"],
        "connection": ["3 warning: the Connection 'db' is read"],
        "needs_json": ["4 warning: needs_json.py was not checked", "4 warning: the Variable 'j'"],
        "needs_env": ["4 warning: needs_env.py was not checked, as it needs the environment"],
        "online": ["3 warning: online.py was not checked", "3 warning: this reaches for the net"],
    }
    assert said.keys() == expected.keys()
    for name, starts in expected.items():
        assert [a[: len(b)] for a, b in zip(said[name], starts, strict=True)] == starts
    assert listing(tmp_path) == before
    with server, pytest.raises(BlockingIOError):
        server.setblocking(False)
        server.accept()


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        (".", {"dags": ["helper.py", "team/a.py"], ".": ["loose.py"]}),
        ("dags/team", {"dags": ["team/a.py"]}),
        ("dags/team/a.py", {"dags": ["team/a.py"]}),
        ("dags/wired.py", {}),
        ("scripts", {}),
    ],
)
def test_the_dags_folder_is_found_from_above_and_from_inside(tmp_path, asked, found):
    files = {
        "pyproject.toml": "",
        "dags/team/a.py": dag("'a'"),
        "dags/helper.py": "from factory import make  # An Airflow Dag",
        "dags/wired.py": "from dagwire import Builder\nfrom airflow.sdk import BaseOperator",
        "loose.py": dag("'loose'"),
        "scripts/deploy.py": "print('Copies the Dags to Airflow')",
        "plugins/menu.py": "import airflow  # For each Dag",
        "tests/test_dags.py": dag("'test'"),
    }
    folders = find_dags_folders(write(tmp_path, files) / asked)
    assert found == {
        str(each.root.relative_to(tmp_path)): [str(f.relative_to(each.root)) for f in each.files]
        for each in folders
    }


@pytest.mark.parametrize(
    ("others", "folders"),
    [
        ({}, ["shop"]),
        ({"till/b.py": dag("'b'", "import prices"), "till/prices.py": ""}, ["shop", "till"]),
        ({"shop/team/b.py": dag("'b'")}, ["shop"]),
        ({"till/b.py": dag("'b'", "import click"), "till/click.py": ""}, [".", "shop"]),
        ({"prices.py": ""}, ["."]),
        ({"b.py": dag("'b'")}, ["."]),
        ({".airflowignore": ""}, ["."]),
    ],
)
def test_a_dags_folder_of_another_name_is_where_the_imports_work(tmp_path, others, folders):
    files = {"shop/a.py": dag("'a'", "from prices import VAT"), "shop/prices.py": "VAT = 1"}
    found = find_dags_folders(write(tmp_path, files | others))
    assert sorted(str(each.root.relative_to(tmp_path)) for each in found) == folders


def test_an_import_from_beside_a_file_in_a_sub_folder_fails_as_on_airflow(tmp_path):
    files = {"dags/shop/a.py": dag("'a'", "import prices"), "dags/shop/prices.py": ""}
    [file] = load_dag_files(write(tmp_path, files))
    [problem] = file.problems
    assert not problem.is_warning
    assert problem.fix.endswith("write shop.prices")


def test_a_project_with_no_dag_file_never_imports_airflow(tmp_path):
    wired = "from dagwire import DagDef, TaskDef\n# Not an Airflow Dag file.\n"
    wired += "def work() -> None: ...\nd = DagDef('d')\nd.add_task(TaskDef('t', work))\n"
    write(tmp_path, {"project/dags/wired.py": wired})
    write(tmp_path, {"trap/airflow/__init__.py": f"open({str(tmp_path / 'seen')!r}, 'w')"})
    environment = {"PYTHONPATH": str(tmp_path / "trap"), "PATH": str(Path(sys.executable).parent)}
    ended = subprocess.run(
        [*DAGWIRE, "check", "project"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (ended.stdout, ended.stderr) == (b"ok: 1 Dag, 1 task\n", b"")
    assert not (tmp_path / "seen").exists()
