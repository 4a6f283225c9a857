"""Wiring that cannot be finished at pack time: it differs, or it follows the worker."""

from __future__ import annotations

import ctypes
import os
import sys
from importlib import import_module
from pathlib import Path

import markupsafe._speedups
import pytest

from dagwire._importer import close_importers
from dagwire_codegen.checks.machine import Ownership, watching
from dagwire_codegen.packing.readings import load_watched
from tests.packing.conftest import Worker
from tests.packing.projects import archive, dag, dagwire, pack, refusal, write


def test_dags_that_differ_between_builds_are_refused(tmp_path: Path) -> None:
    top = "import os, random, time"
    sources = {
        "ordered": {"options": "description=' '.join(set('abcdefghijkl'))"},
        "dated": {"options": "description=time.strftime('%F')"},
        "chance": {"argument": "random.random()"},
        "steady": {"options": "tags=sorted(set('abc'))", "argument": "{'x', 'y', 'z'}"},
    }
    files = {f"{id}.py": dag(id=id, module=id, top=top, **rest) for id, rest in sources.items()}
    output = refusal(write(tmp_path, files))

    assert "description follows the order of a set" in output
    assert "description is made from the clock" in output
    assert "the argument 'given' follows the order of a set, or a random choice" in output
    assert "steady" not in output


def readings_of(project: Path, libraries: Path, *imported: str):
    """Load the project as `pack` does, and then forget the libraries that it `imported`."""
    try:
        return load_watched(project, str(project), str(libraries))[1]
    finally:
        close_importers()
        for name in imported:
            del sys.modules[name]


def test_a_dag_that_holds_its_own_path_is_refused(tmp_path: Path) -> None:
    output = refusal(write(tmp_path, {"sales.py": dag(options="description=__file__")}))
    assert "'sales' comes out differently each time it is built, in dag.description" in output


@pytest.mark.parametrize("names", ["os.listdir(SQL)", "[each.name for each in SQL.glob('*.sql')]"])
def test_the_order_of_a_folder_must_not_shape_a_task(tmp_path: Path, names: str) -> None:
    top = "import os, pathlib; SQL = pathlib.Path(__file__).with_name('sql')"
    write(tmp_path, {"sql/a.sql": "", "sql/b.sql": "", "sales.py": dag(top=top, argument=names)})
    assert "use sorted(...) on what a folder lists" in refusal(tmp_path)
    pack(write(tmp_path, {"sales.py": dag(top=top, argument=f"sorted({names})")}))


def test_the_order_of_a_folder_may_be_the_order_in_which_tasks_are_added(tmp_path: Path) -> None:
    source = """
import os
from dagwire import Asset, Bundle, DagDef, TaskDef

def load(name: str = "") -> None: ...

dag = DagDef("sales")
for name in os.listdir(os.path.dirname(__file__) + "/sql"):
    dag.add_task(TaskDef(name, load).inputs(name).config("outlets", [Asset(name)]))
bundle = Bundle(dag)
"""
    pack(write(tmp_path, {"sql/a.sql": "", "sql/b.sql": "", "sales.py": source}))


def test_reading_the_environment_is_named_and_nothing_is_frozen_in(
    tmp_path: Path, worker: Worker, monkeypatch: pytest.MonkeyPatch
) -> None:
    top = "import os; REGION = os.getenv('REGION')"
    files = {
        "sales.py": dag("return given", top=top, options="description=REGION", argument="REGION"),
        "stock.py": dag(id="stock", module="stock"),
    }
    monkeypatch.setenv("REGION", "of-the-build-machine")
    result = dagwire("pack", write(tmp_path, files), "-o", bundle := tmp_path / "bundle")

    assert "sales.py:4:21: note: this reads the environment variable REGION" in result.output
    project = archive(bundle, "project")
    everything = bundle.read_bytes() + b"".join(map(project.read, project.namelist()))
    assert b"of-the-build-machine" not in everything
    assert worker.parse(bundle, REGION="uk")[0]["sales"]["description"] == "uk"
    assert worker.task(bundle, REGION="uk").result == "uk"


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("os.environ['PATH']", "the environment variable PATH"),
        ("from os import environ; environ.get('NO_SUCH')", "the environment variable NO_SUCH"),
        ("'NO_SUCH' in os.environ", "the environment variable NO_SUCH"),
        ("os.environb.get(b'PATH')", "the environment variable PATH"),
        ("os.path.expandvars('$PATH')", "the environment variable PATH"),
        ("list(os.environ)", "the environment"),
        ("os.path.exists('/no/such')", "the file /no/such"),
        ("import pathlib; pathlib.Path('/etc/passwd').read_text()", "the file /etc/passwd"),
        ("import glob; glob.glob('/etc/*')", "the file /etc"),
        ("import glob; glob.glob('/no/such')", "the file /no/such"),
        ("os.access('/no/such', os.R_OK)", "the file /no/such"),
        ("import socket; socket.gethostbyname('127.0.0.1')", "the network"),
        ("os.sched_getaffinity(0)", "this machine's processor count"),
        ("import socket; socket.gethostname()", "this machine's name"),
        ("import platform; platform.node()", "this machine's name"),
        ("os.system('true')", "another program"),
        ("os.listdir(os.path.dirname(__file__))", None),
        ("import argparse, tempfile; argparse.ArgumentParser(); tempfile.gettempdir()", None),
    ],
)
def test_each_way_of_reading_is_seen(tmp_path: Path, code: str, what: str | None) -> None:
    file = str(tmp_path / "sales.py")
    with watching(Ownership((str(tmp_path),))) as readings:
        exec(compile(code, file, "exec"), {"os": os, "__file__": file})
    assert [reading.what for reading in readings.by_users][:1] == ([what] if what else [])


@pytest.mark.parametrize(
    ("library", "named"),
    [
        ("VALUE = os.environ.get('API_TOKEN', '')[::-1]", "API_TOKEN"),
        ("VALUE = os.environ.get('NO_SUCH_STAGE') or 'dev'", "NO_SUCH_STAGE"),
        ("VALUE = os.environ.get('ACME_ENV', 'dev').lower() == 'prod'", "ACME_ENV"),
        ("VALUE = {'dev': 1, 'prod': 2}[os.environ.get('STAGE', 'dev')]", "STAGE"),
        ("VALUE = 1; os.makedirs(os.environ.get('ACME_CACHE', '.'), exist_ok=True)", None),
        ("VALUE = socket.gethostname()", "this machine's name"),
        ("VALUE = open('/etc/passwd').read()", "/etc/passwd"),
        ("VALUE = 1; QUIET = os.environ.get('API_TOKEN')", None),
    ],
)
def test_what_a_library_reads_on_import_counts_if_it_reaches_the_dag(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, library: str, named: str | None
) -> None:
    strict = "import os\nassert os.environ.get('NO_SUCH_MODE', 'on') == 'on'"
    installed = {"acme.py": f"import os, socket\n{library}", "strict.py": strict}
    libraries = write(tmp_path / "site-packages", installed)
    files = {"sales.py": dag(top="import strict, acme", argument="acme.VALUE")}
    project = write(tmp_path / "project", files)
    monkeypatch.syspath_prepend(libraries)
    monkeypatch.setenv("API_TOKEN", "of-the-build-machine")
    monkeypatch.chdir(project)
    readings = readings_of(project, libraries, "acme", "strict")
    assert any(named in reading.what for reading in readings) if named else readings == []
    assert not (project / "0").exists()


def test_a_file_beside_python_is_this_machines(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(sys, "base_prefix", "/usr/local")  # As in Python's container images.
    code = "import os; os.path.exists('/usr/local/airflow/regions.yaml')"
    with watching(Ownership((str(tmp_path),))) as readings:
        exec(compile(code, str(tmp_path / "sales.py"), "exec"), {})
    assert [each.what for each in readings.by_users] == ["the file /usr/local/airflow/regions.yaml"]


@pytest.mark.parametrize(
    ("library", "is_inside"), [("pandas", True), ("polars", True), ("pandas", False)]
)
def test_a_frame_library_may_read_the_projects_own_file(
    tmp_path: Path, library: str, is_inside: bool
) -> None:
    file = write(tmp_path, {"rates.csv": "rate\n1\n"}) / "rates.csv"
    carried = tmp_path if is_inside else tmp_path / "project"
    names = {"library": import_module(library), "file": file}
    with watching(Ownership((str(carried),))) as readings:
        exec(compile("library.read_csv(file)", str(carried / "sales.py"), "exec"), names)
    assert [each.what for each in readings.by_users] == ([] if is_inside else [f"the file {file}"])


def has_landlock() -> bool:
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) > 0


@pytest.mark.skipif(not has_landlock(), reason="this kernel cannot hide files from a trial")
@pytest.mark.parametrize(
    ("call", "is_frozen_in"),
    [
        ("open(OUTSIDE, 0) > 0", False),
        ("connect(-1, None, 0) and ctypes.get_errno()", False),
        ("open(__file__.encode(), 0) > 0", True),
    ],
)
def test_what_compiled_code_reads_counts_if_it_reaches_the_dag(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, call: str, is_frozen_in: bool
) -> None:
    (tmp_path / "regions.csv").touch()
    compiled = Path(markupsafe._speedups.__file__)
    source = f"""
        import ctypes, acme._speedups
        OUTSIDE = {bytes(tmp_path / "regions.csv")!r}
        VALUE = ctypes.CDLL(None, use_errno=True).{call}
    """
    libraries = write(tmp_path / "site-packages", {f"acme/{compiled.name}": compiled.read_bytes()})
    project = write(tmp_path / "project", {"sales.py": dag(top=source, argument="VALUE")})
    monkeypatch.syspath_prepend(libraries)
    readings = readings_of(project, libraries, "acme", "acme._speedups")
    assert (readings == []) if is_frozen_in else ("compiled code of acme" in readings[0].what)


def test_an_invalid_project_name_is_refused(tmp_path: Path) -> None:
    files = {"sales.py": dag(), "pyproject.toml": '[project]\nname = "my dags"\nversion = "1"'}
    assert "'my dags' is not a valid project name" in refusal(write(tmp_path, files))


def test_a_dynamic_bundle_follows_the_workers_files(tmp_path: Path, worker: Worker) -> None:
    regions = tmp_path / "regions.txt"
    regions.write_text("uk")
    source = f"""
import pathlib
from dagwire import Bundle, DagDef, TaskDef

def load(region: str) -> str:
    return region

dag = DagDef("sales")
for region in pathlib.Path({str(regions)!r}).read_text().split():
    dag.add_task(TaskDef(region, load).inputs(region).config("email_on_retry", region == "mail"))
bundle = Bundle(dag)
"""
    bundle = pack(write(tmp_path / "project", {"sales.py": source}), "--dynamic")

    regions.write_text("de fr")
    assert len(worker.parse(bundle)[0]["sales"]["tasks"]) == 2
    assert worker.task(bundle, task_id="fr").result == "fr"
    assert worker.task(bundle, task_id="uk").kinds == ["RescheduleTask"]
    regions.write_text("mail")
    assert "cannot honour email_on_retry" in worker.parse(bundle)[1]


def test_a_build_that_dies_is_reported(tmp_path: Path) -> None:
    write(tmp_path, {"sales.py": dag(top="import os; os._exit(9)")})
    assert "ended early, with status 9" in refusal(tmp_path)


def test_what_a_library_reads_for_itself_does_not_count(tmp_path: Path) -> None:
    code = "import argparse, pydantic\nclass M(pydantic.BaseModel): x: int\n"
    code += "argparse.ArgumentParser().add_argument('a')"
    with watching(Ownership((str(tmp_path),))) as readings:
        exec(compile(code, str(tmp_path / "sales.py"), "exec"), {"__name__": "sales"})
    assert readings.by_users == []


def test_a_reading_with_no_line_of_its_own_is_not_frozen_in(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    top = """
        import dataclasses, functools, os
        @dataclasses.dataclass
        class Params:
            key: str = dataclasses.field(default_factory=functools.partial(os.getenv, "KEY", ""))
    """
    monkeypatch.setenv("KEY", "hunter2")
    write(tmp_path, {"sales.py": dag(top=top, options="params=Params")})
    result = dagwire("pack", tmp_path, "-o", tmp_path / "bundle")
    assert "reads the environment variable KEY" in result.output
    assert b"hunter2" not in (tmp_path / "bundle").read_bytes()


def test_a_module_from_outside_the_project_is_refused(tmp_path: Path) -> None:
    (tmp_path / "settings.py").touch()
    top = f"import sys; sys.path.append({str(tmp_path)!r}); import settings"
    output = refusal(write(tmp_path / "project", {"sales.py": dag(top=top)}))
    assert f"{tmp_path}/settings.py, which is outside the project" in output


def test_what_a_store_needs_must_be_in_the_bundle(tmp_path: Path) -> None:
    def source(url: str) -> str:
        text = dag(top="from dagwire import File, Store", options=f"store=Store({url!r})")
        return text.replace("-> Any", "-> File")

    said = refusal(write(tmp_path, {"sales.py": source("s3://lake/sales")}))
    assert "no task can reach the store of Dag 'sales'" in said
    assert "list universal-pathlib and the store's driver" in said
    pack(write(tmp_path, {"sales.py": source("/mnt/lake")}))
