"""Which of a project's files go into a bundle."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

import pytest

from dagwire._problems import DagError
from dagwire_codegen.packing.project import MAX_BYTES, copy_files
from tests.packing.conftest import Worker
from tests.packing.projects import dag, pack, pyproject, write


def create(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def copied(project: Path, destination: Path) -> set[str]:
    copy_files(project, destination)
    files = [file for file in destination.rglob("*") if file.is_file()]
    return {file.relative_to(destination).as_posix() for file in files}


def test_what_git_ignores_stays_out(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    repository, project = tmp_path / "repository", tmp_path / "repository/team/project"
    names = "a.py a.log keep.log top.txt sub/top.txt sub/a.csv b.csv data/x a.mine a.local out/keep"
    create(project, dict.fromkeys(names.split(), ""))
    subprocess.run(["git", "init", "-q", repository], check=True)
    rules = {
        ".gitignore": "*.log\n/team/project/data/\n",
        ".git/info/exclude": "*.local\n",
        "team/project/.gitignore": "\ufeff!keep.log\r\n/top.txt\r\nout/\r\n!out/keep\r\n",
        "team/project/sub/.gitignore": "*.csv\n",
    }
    create(repository, rules)
    create(tmp_path, {"config/git/ignore": "*.mine\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))

    command = ["git", "ls-files", "--others", "--exclude-standard"]
    by_git = set(subprocess.check_output(command, cwd=project, text=True).split())
    expected = {"a.py", "keep.log", "sub/top.txt", "b.csv"}
    assert by_git - {".gitignore", "sub/.gitignore"} == expected
    assert copied(project, tmp_path / "copy") == expected


def test_secrets_and_environments_stay_out_without_git(tmp_path: Path) -> None:
    names = (
        "a.py .env .env.prod sub/.env prod.env .aws/keys env/pyvenv.cfg env/b.py a.key sql/a.sql"
    )
    create(tmp_path / "project", {**dict.fromkeys(names.split(), ""), ".gitignore": "*.key\n!.env"})
    assert copied(tmp_path / "project", tmp_path / "copy") == {"a.py", "sql/a.sql"}


def test_a_project_inside_an_ignored_folder_is_packed(tmp_path: Path) -> None:
    create(tmp_path, {".git/HEAD": "", ".gitignore": "*\n", "scratch/project/a.py": ""})
    assert copied(tmp_path / "scratch/project", tmp_path / "copy") == {"a.py"}


def test_a_folder_too_large_to_be_a_project_is_refused_before_copying(tmp_path: Path) -> None:
    create(tmp_path, {"home/a.py": "", "home/films/long": ""})
    os.truncate(tmp_path / "home/films/long", MAX_BYTES + 1)
    with pytest.raises(DagError, match="passes that at films/long"):
        copy_files(tmp_path / "home", tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_links_are_followed_but_not_in_circles(tmp_path: Path) -> None:
    create(tmp_path, {"shared/lib.py": "", "project/a.py": ""})
    (tmp_path / "project/shared").symlink_to(tmp_path / "shared")
    (tmp_path / "project/loop").symlink_to(tmp_path / "project")
    (tmp_path / "project/dangling").symlink_to(tmp_path / "nothing")
    assert copied(tmp_path / "project", tmp_path / "copy") == {"a.py", "shared/lib.py"}


def test_a_task_finds_the_projects_packages_data_and_scripts(
    tmp_path: Path, worker: Worker
) -> None:
    body = """
        import pathlib, subprocess
        from company import RATE
        top = pathlib.Path(__file__).parents[2]
        return [RATE, (top / "q.sql").read_text(), subprocess.getoutput(str(top / "tool"))]
    """
    files = {
        "pyproject.toml": pyproject(),
        "dags/team/__init__.py": "",
        "dags/team/sales.py": dag(body, module=".sales"),
        "src/company/__init__.py": "RATE = 2",
        "q.sql": "select 1",
        "tool": "#!/bin/sh\necho ran",
    }
    write(tmp_path, files).joinpath("tool").chmod(0o755)
    assert worker.task(pack(tmp_path / "dags")).result == [2, "select 1", "ran"]


def test_build_output_stays_out_but_not_data_of_that_name(tmp_path: Path) -> None:
    create(tmp_path / "project", dict.fromkeys(["build/a", "dist/a", "sql/build/a"], ""))
    assert copied(tmp_path / "project", tmp_path / "copy") == {"sql/build/a"}


def test_the_project_knows_its_own_version(tmp_path: Path, worker: Worker) -> None:
    top = "import importlib.metadata; VERSION = importlib.metadata.version('Sales-Dags')"
    settings = pyproject().replace('"sales"', '"sales.dags"')
    files = {"sales.py": dag("return VERSION", top=top), "pyproject.toml": settings}
    assert worker.task(pack(write(tmp_path, files))).result == "1"
