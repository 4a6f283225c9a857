"""`dagwire init`. commands/test_installed.py takes a new project through every command."""

import json
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from tests.commands.workspace import Workspace


def project_table(folder: str = ".") -> dict:
    return tomllib.loads(Path(folder, "pyproject.toml").read_text())["project"]


def test_a_new_project_has_a_fresh_twin_and_runs(cli: Workspace) -> None:
    assert "cd 'a/Café Sales'" in cli("init", "a/Café Sales").out
    assert project_table("a/Café Sales")["name"] == "cafe-sales-dags"
    assert cli("gen", "--check").status == 0
    assert cli("run", "--param", "rate=2", "--json").values["report"] == "Sales came to 400.00"


@pytest.mark.parametrize("name", ["pyproject.toml", "sales_ref.py", "tests/test_sales.py"])
def test_a_file_in_the_way_stops_everything(cli: Workspace, name: str) -> None:
    cli.write(name, "mine")
    before = cli.files()
    assert cli("init", ".").errors == [f"error: {name} already exists"]
    assert cli.files() == before


def test_a_repositorys_readme_and_gitignore_are_kept(cli: Workspace) -> None:
    kept = [cli.write(name, "mine") for name in ("README.md", ".gitignore")]
    assert cli("init", ".").status == 0
    assert [path.read_text() for path in kept] == ["mine", "mine"]


def test_a_file_where_the_folder_would_go_is_refused(cli: Workspace) -> None:
    cli.write("taken", "mine")
    assert "Not a directory" in cli("init", "taken").errors[0]


@pytest.mark.parametrize(
    ("record", "url"),
    [
        ({"url": "file:///opt/my%20copy", "dir_info": {"editable": True}}, "file:///opt/my%20copy"),
        (
            {"url": "https://example.com/d.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+https://example.com/d.git@abc",
        ),
        (None, None),
    ],
)
def test_dagwire_comes_from_where_this_one_did(cli: Workspace, monkeypatch, record, url) -> None:
    kind = type(metadata.distribution("dagwire"))  # Importing Airflow changes it to a backport's.
    read = kind.read_text
    monkeypatch.setattr(
        kind,
        "read_text",
        lambda self, name: record and json.dumps(record) if "url" in name else read(self, name),
    )
    output = cli("init", ".")
    if url:
        assert project_table()["dependencies"] == [f"dagwire @ {url}"]
    else:
        assert (output.status, cli.files()) == (2, {})
        assert "--dagwire" in output.err


def test_the_source_may_be_given_but_never_as_a_bare_name(cli: Workspace) -> None:
    checkout = cli.write('my "copy"/pyproject.toml', "").parent
    cli("init", "a", "--dagwire", checkout.name)
    assert project_table("a")["dependencies"] == [f"dagwire @ {checkout.as_uri()}"]
    cli("init", "b", "--dagwire", "https://example.com/d.git@v1")
    assert project_table("b")["dependencies"] == ["dagwire @ git+https://example.com/d.git@v1"]
    assert cli("init", "c", "--dagwire", "dagwire").status == 2


def test_the_project_passes_ruff_s_naming_rules(cli: Workspace) -> None:
    cli("init", ".")
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--select", "E,F,I,N"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
