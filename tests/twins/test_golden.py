"""The committed twins under golden/ are what the generator writes, and they are good code."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.twins.project import GOLDEN, Project

TWINS = sorted(GOLDEN.rglob("*_ref.py"))
REPOSITORY_SETTINGS = str(Path(__file__).parents[2] / "pyproject.toml")


def ruff(*arguments: str) -> None:
    command = [sys.executable, "-m", "ruff", *arguments, "--no-cache"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_first_run_writes_the_committed_twins(project: Project) -> None:
    shutil.copytree(GOLDEN, "copy", ignore=shutil.ignore_patterns("*_ref.py"))
    assert project.gen().exit_code == 0
    written = sorted(Path("copy").rglob("*_ref.py"))
    assert [path.read_text() for path in written] == [path.read_text() for path in TWINS]


def test_the_header_names_the_source_and_the_command_only() -> None:
    header = (GOLDEN / "sales_ref.py").read_text().splitlines()[0]
    assert header == "# Generated from sales.py by `dagwire gen`. Do not edit."


def test_airflow_does_not_mistake_a_twin_for_a_dag_file() -> None:
    assert not any("airflow" in path.read_text().lower() for path in TWINS)


@pytest.mark.parametrize("settings", [["--isolated"], ["--config", REPOSITORY_SETTINGS]])
def test_twins_pass_ruff_with_their_directives_removed(
    project: Project, settings: list[str]
) -> None:
    shutil.copytree(GOLDEN, project.root, dirs_exist_ok=True)
    twins = [str(path) for path in project.root.rglob("*_ref.py")]
    for twin in twins:
        project.write(twin, re.sub(r"# (ruff: noqa|fmt: off)\n", "", project.read(twin)))
    # A parameter is never split over lines, and one in this file is too long for any limit.
    ruff("format", "--diff", *settings, *(t for t in twins if "spellings" not in t))
    ruff("check", "--extend-ignore", "E501,F401,F811,I001", *settings, *twins)


def test_no_setting_makes_ruff_rewrite_a_twin() -> None:
    unusual = [
        "--isolated",
        "--config",
        "line-length=60",
        "--config",
        "format.quote-style='single'",
    ]
    ruff("format", "--check", *unusual, *map(str, TWINS))
    ruff("check", "--diff", "--select", "ALL", "--unsafe-fixes", *unusual, *map(str, TWINS))


def test_a_docstring_is_kept() -> None:
    def docstrings(name: str) -> dict[str, str | None]:
        nodes = ast.walk(ast.parse((GOLDEN / name).read_text()))
        return {n.name: ast.get_docstring(n) for n in nodes if isinstance(n, ast.FunctionDef)}

    assert docstrings("sales_ref.py")["total"] == docstrings("sales.py")["total"]


def test_the_golden_dags_build_and_run() -> None:
    program = """
import sales, spellings
from shop.dags import customers, customers_ref
from dagwire.testing import run

print(run(sales.Sales)["load"].value)
print(run(spellings.Spellings)["property"].value, spellings.Tangle.DAG_ID)
print(run(customers_ref.CustomersRef.build("ab", id="ab"))["report"].value)
print(run(customers.Weekly)["report"].value.rows)
"""
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=GOLDEN, capture_output=True, text=True
    )
    assert result.stdout.splitlines() == [
        "sales: 20.0",
        "2 spellings",
        "CustomerReport(rows=4, customer='acme')",
        "7",
    ], result.stderr
