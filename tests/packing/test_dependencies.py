"""A bundle's libraries. Made-up packages come from local files, never from an index."""

from __future__ import annotations

import platform
import subprocess
from pathlib import Path

import pytest
from uv import find_uv_bin

from dagwire._problems import DagError
from dagwire_codegen.packing.dependencies import forget_this_machine, install_dependencies
from dagwire_codegen.packing.project import find_project
from dagwire_codegen.packing.worker import WorkerSpec
from tests.packing.conftest import Worker
from tests.packing.projects import archive, dag, pack, pyproject, refusal, wheel, write

HELPER = "helper-1-py3-none-any.whl"
IMPOSTOR = "dagwire-1-py3-none-any.whl"
SOURCES = f'[tool.uv.sources]\nhelper = {{ path = "{HELPER}" }}\n'


def installed(folder: Path) -> set[str]:
    libraries = folder / f".libraries-{len(list(folder.iterdir()))}"
    install_dependencies(find_project(folder, []), WorkerSpec(), libraries)
    names = {info.stem.lower() for info in libraries.glob("*.dist-info")}
    return {name for name in names if not name.startswith("msgspec-")}


def lock(folder: Path) -> None:
    subprocess.run([find_uv_bin(), "lock", "--quiet"], cwd=folder, check=True)


@pytest.mark.parametrize("locked", [False, True])
def test_nothing_named_dagwire_is_ever_installed(tmp_path: Path, locked: bool) -> None:
    sources = f'{SOURCES}dagwire = {{ path = "{IMPOSTOR}" }}'
    files: dict[str, str | bytes] = {
        "pyproject.toml": pyproject("dagwire", "helper", rest=sources),
        HELPER: wheel("helper", {"helper.py": ""}, requires="dagwire"),
        IMPOSTOR: wheel("dagwire", {"impostor.py": ""}),
    }
    folder = write(tmp_path / "with é space", files)
    if locked:
        lock(folder)
    (folder / IMPOSTOR).unlink()
    assert installed(folder) == {"helper-1"}


@pytest.mark.parametrize(
    "edit", [('"six"', '"six", "idna"'), ("\ndagwire =", "\nsix = {path = 'a'}\ndagwire =")]
)
def test_a_stale_lock_is_refused_where_dagwires_path_is_absent(
    tmp_path: Path, edit: tuple[str, str]
) -> None:
    text = pyproject("dagwire", "six", rest=f'[tool.uv.sources]\ndagwire = {{path = "{IMPOSTOR}"}}')
    lock(write(tmp_path, {"pyproject.toml": text, IMPOSTOR: wheel("dagwire", {})}))
    (tmp_path / IMPOSTOR).unlink()
    with pytest.raises(DagError, match="run `uv lock`"):
        installed(write(tmp_path, {"pyproject.toml": text.replace(*edit)}))


def test_dagwires_own_address_is_not_followed(tmp_path: Path) -> None:
    text = pyproject(f"dagwire @ git+{tmp_path.as_uri()}/gone@abc", "six==1.16.0")
    assert installed(write(tmp_path, {"pyproject.toml": text})) == {"six-1.16.0"}


def test_a_workspace_member_gets_its_part_of_the_lock(tmp_path: Path) -> None:
    top = "[project]\nname = 'top'\nversion = '1'\nrequires-python = '>=3.11'\n"
    files: dict[str, str | bytes] = {
        "pyproject.toml": f"{top}dependencies = ['six==1.16.0', 'iniconfig']\n"
        "[tool.uv.workspace]\nmembers = ['.', 'teams/*']\nexclude = ['teams/stock']",
        "teams/stock/pyproject.toml": pyproject("six==1.15.0"),
        "teams/sales/pyproject.toml": pyproject("six", "helper", rest=SOURCES),
        f"teams/sales/{HELPER}": wheel("helper", {"helper.py": ""}),
    }
    lock(write(tmp_path, files))
    assert installed(tmp_path / "teams/sales") == {"six-1.16.0", "helper-1"}
    lock(tmp_path / "teams/stock")
    assert installed(tmp_path / "teams/stock") == {"six-1.15.0"}


def test_uv_lock_decides_versions(tmp_path: Path) -> None:
    development = "[dependency-groups]\ndev = ['iniconfig']"
    for asked in ("six==1.16.0", "six>=1.16"):
        lock(write(tmp_path, {"pyproject.toml": pyproject(asked, rest=development)}))
    assert installed(tmp_path) == {"six-1.16.0"}


@pytest.mark.parametrize(
    "edited",
    [
        pyproject("helper", "six", rest=SOURCES),
        pyproject("helper[more]", rest=SOURCES),
        pyproject("helper", "six ; sys_platform != 'win32'", rest=SOURCES),
        pyproject("helper", rest=SOURCES.replace(HELPER, f"private/{HELPER}")),
    ],
    ids=["added", "extra", "marker", "source"],
)
def test_a_stale_uv_lock_is_refused(tmp_path: Path, edited: str) -> None:
    helper = wheel("helper", {"helper.py": ""}, "six ; extra == 'more'\nProvides-Extra: more")
    files = {HELPER: helper, f"private/{HELPER}": helper}
    lock(write(tmp_path, {**files, "pyproject.toml": pyproject("helper", rest=SOURCES)}))
    with pytest.raises(DagError, match="run `uv lock`"):
        installed(write(tmp_path, {"pyproject.toml": edited}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.lock", "-e .\nsix==1.16.0\niniconfig==2.0.0\n"),
        ("requirements.txt", "-r base.txt\n"),
        ("pylock.toml", '[[packages]]\nname = "six"\nversion = "1.16.0"\n'),
        ("poetry.lock", '[[package]]\nname = "six"\nversion = "1.16.0"\n'),
    ],
)
def test_other_lock_files_choose_versions(tmp_path: Path, name: str, text: str) -> None:
    write(tmp_path, {"pyproject.toml": pyproject("six"), "base.txt": "six==1.16.0", name: text})
    assert installed(tmp_path) == {"six-1.16.0"}


def test_requirements_txt_serves_where_there_is_no_pyproject(tmp_path: Path) -> None:
    assert installed(write(tmp_path, {"requirements.txt": "six==1.16.0"})) == {"six-1.16.0"}


def test_pyproject_may_have_a_bom_and_crlf(tmp_path: Path) -> None:
    text = "\ufeff" + pyproject("six==1.16.0").replace("\n", "\r\n")
    assert installed(write(tmp_path, {"pyproject.toml": text})) == {"six-1.16.0"}


def test_the_storage_extra_brings_its_library(tmp_path: Path) -> None:
    names = installed(write(tmp_path, {"pyproject.toml": pyproject("dagwire[storage]")}))
    assert {"universal_pathlib", "fsspec"} <= {name.partition("-")[0] for name in names}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[project", "is not valid TOML"),
        (pyproject("a b c"), "has a bad dependency"),
        (pyproject("six==1.16.0", "six==1.17.0"), "uv cannot install"),
        (pyproject("msgspec==0.18.6"), "dagwire needs msgspec|uv cannot install"),
        (pyproject().replace(">=3.11", "<3"), "cannot run on 3"),
    ],
)
def test_a_bad_pyproject_is_named(tmp_path: Path, text: str, message: str) -> None:
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(DagError, match=message):
        installed(tmp_path)


@pytest.mark.parametrize("locked", [False, True])
def test_an_edit_to_a_local_dependency_is_never_missed(tmp_path: Path, locked: bool) -> None:
    backend = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
    sources = "[tool.uv.sources]\nlocal = { path = 'local', editable = true }"
    files: dict[str, str | bytes] = {
        "pyproject.toml": pyproject("local", rest=sources),
        "local/pyproject.toml": f"[project]\nname = 'local'\nversion = '1'\n{backend}",
        "local/backend.py": "import shutil\nNAME = 'local-1-py3-none-any.whl'\n"
        "def build_wheel(folder, *_, **__):\n    shutil.copy('built', f'{folder}/{NAME}')\n"
        "    return NAME\n"
        "def build_editable(folder, *_, **__):\n    shutil.copy('link', f'{folder}/{NAME}')\n"
        "    return NAME\n",
        "local/link": wheel("local", {"local.pth": str(tmp_path / "local")}),
    }
    listings = set()
    for number in "12":
        write(tmp_path, {**files, "local/built": wheel("local", {"local.py": number})})
        if files and locked:
            lock(tmp_path)
        files = {}
        libraries = tmp_path / f".libraries{number}"
        install_dependencies(find_project(tmp_path, []), WorkerSpec(), libraries)
        listings.add(forget_this_machine(libraries))
        assert (libraries / "local.py").read_text() == number
        assert not (libraries / "local.pth").exists()
    assert len(listings) == 2


def test_a_file_deleted_from_a_local_dependency_is_gone(tmp_path: Path) -> None:
    files = {
        "pyproject.toml": pyproject("local", rest="[tool.uv.sources]\nlocal = { path = 'lib' }"),
        "lib/pyproject.toml": "[project]\nname = 'local'\nversion = '1'",
        "lib/local/__init__.py": "",
        "lib/build/lib/local/deleted.py": "",
    }
    install_dependencies(find_project(write(tmp_path, files), []), WorkerSpec(), tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/local").iterdir()] == ["__init__.py"]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs a build for glibc")
@pytest.mark.parametrize("kind", ["unknown-linux-musl", "manylinux_2_17"])
def test_a_build_for_this_c_library_is_not_shipped_to_another(tmp_path: Path, kind: str) -> None:
    machine = platform.machine()
    name = f"helper-1-py3-none-linux_{machine}.whl"
    files: dict[str, str | bytes] = {
        "requirements.txt": f"./{name}",
        name: wheel("helper", {"helper.so": ""}, tag=f"py3-none-linux_{machine}"),
    }
    assert installed(write(tmp_path, files)) == {"helper-1"}
    spec = WorkerSpec(triple=f"{machine}-{kind}")
    with pytest.raises(DagError, match="helper has no wheel for"):
        install_dependencies(find_project(tmp_path, []), spec, tmp_path / "out")


def test_libraries_work_and_say_nothing_of_the_build_machine(
    tmp_path: Path, worker: Worker
) -> None:
    contents = {"helper.py": "", "more.pth": "more", "more/far.py": "X=3"}
    body = "import far, importlib.metadata as m\nreturn [far.X, m.version('helper')]"
    files: dict[str, str | bytes] = {
        "sales.py": dag(body, top="import helper"),
        "pyproject.toml": pyproject("helper", rest=SOURCES),
        HELPER: wheel("helper", contents, scripts="helper = helper:main"),
    }
    bundle = pack(write(tmp_path, files))

    libraries = archive(bundle, "libraries")
    assert not any(bytes(tmp_path) in libraries.read(name) for name in libraries.namelist())
    assert libraries.read("bin/helper").startswith(b"#!python\n")
    assert list(worker.parse(bundle)[0]) == ["sales"]
    assert not worker.cache.exists()
    assert worker.task(bundle).result == [3, "1"]


def test_a_library_that_is_only_installed_here_is_named(tmp_path: Path) -> None:
    output = refusal(write(tmp_path, {"sales.py": dag(top="import click")}))
    assert f"{tmp_path}/sales.py:4:1: error: inside the bundle," in output
    assert "No module named 'click'" in output
    assert "pyproject.toml" in output


def test_another_platform_gets_its_own_wheels_and_says_so_here(
    tmp_path: Path, worker: Worker
) -> None:
    other = "x86_64" if "aarch64" in WorkerSpec().platform else "aarch64"
    bundle = pack(write(tmp_path, {"sales.py": dag()}), "--platform", f"{other}-manylinux_2_28")

    assert any(f"{other}-linux-gnu.so" in name for name in archive(bundle, "libraries").namelist())
    assert list(worker.parse(bundle)[0]) == ["sales"]
    task = worker.task(bundle)
    assert (task.process.returncode, task.requests) == (1, [])
    assert f"was packed for linux {other}" in task.log


def test_another_python_gets_its_own_wheels_and_says_so_here(
    tmp_path: Path, worker: Worker
) -> None:
    minor = 12 if WorkerSpec().python == (3, 11) else 11
    bundle = pack(write(tmp_path, {"sales.py": dag()}), "--python-version", f"3.{minor}")

    names = archive(bundle, "libraries").namelist()
    assert any(f"cpython-3{minor}-" in name for name in names)
    assert not any(name.endswith(".pyc") for name in names)
    dags, error = worker.parse(bundle)
    assert (dags, f"needs Python 3.{minor}, but" in error) == ({}, True)
    task = worker.task(bundle)
    assert (task.process.returncode, task.requests) == (1, [])
    assert f"needs Python 3.{minor}, but" in task.log


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[tool.poetry.dependencies]\nsix = '*'"},
        {"Pipfile": "[packages]\nsix = '*'"},
        {"setup.cfg": "[options]\ninstall_requires = six"},
    ],
)
def test_dependencies_that_cannot_be_read_are_not_dropped(
    tmp_path: Path, files: dict[str, str]
) -> None:
    with pytest.raises(DagError, match=r"list them in \[project\]"):
        installed(write(tmp_path, files))


@pytest.mark.parametrize("lock", ["Pipfile.lock", "pylock.prod.toml"])
def test_a_lock_that_is_not_read_is_not_passed_over(tmp_path: Path, lock: str) -> None:
    with pytest.raises(DagError, match=f"does not read {lock}"):
        installed(write(tmp_path, {"pyproject.toml": pyproject("six"), lock: ""}))


def test_requirements_txt_serves_a_project_that_declares_nothing(tmp_path: Path) -> None:
    listed = f"six==1.16.0\ndagwire[storage] @ {tmp_path.as_uri()}/{IMPOSTOR}"
    files = {"pyproject.toml": pyproject(), "requirements.txt": listed}
    names = {name.partition("-")[0] for name in installed(write(tmp_path, files))}
    assert {"six", "universal_pathlib"} <= names


@pytest.mark.parametrize(
    ("files", "fix"),
    [
        ({"sales.py": dag(top="import airflow")}, "add apache-airflow to the project"),
        ({"sales.py": dag(), ".gitignore": "*_ref.py"}, "take the twins out of .gitignore"),
    ],
)
def test_a_missing_module_gets_the_fix_that_fits(
    tmp_path: Path, files: dict[str, str], fix: str
) -> None:
    assert fix in refusal(write(tmp_path, files))
