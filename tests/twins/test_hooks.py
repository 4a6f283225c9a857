"""The hook that we offer, under the real prek."""

import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.twins.project import SALES, Project

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


def run(folder: str, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def commit(folder: str) -> subprocess.CompletedProcess[str]:
    run(folder, "git", "add", ".")
    return run(folder, "git", "-c", "user.name=A", "-c", "user.email=a@a.test", "commit", "-mx")


def use_hook(project: Project, monkeypatch: pytest.MonkeyPatch, hook: str) -> None:
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("PREK_HOME", str(project.root / "prek"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    project.write("hooks/.pre-commit-hooks.yaml", MANIFEST.read_bytes())
    run("hooks", "git", "init")
    commit("hooks")
    revision = run("hooks", "git", "rev-parse", "HEAD").stdout.strip()
    # With `language: system` the hook uses this environment instead of installing one.
    project.write(
        "user/.pre-commit-config.yaml",
        f"""
        repos:
          - repo: {project.root / "hooks"}
            rev: "{revision}"
            hooks: [{{id: {hook}, language: system}}]
        """,
    )
    run("user", "git", "init")
    assert run("user", "prek", "install").returncode == 0


def test_a_commit_waits_for_a_stock_dag_to_be_right(
    project: Project, monkeypatch: pytest.MonkeyPatch
) -> None:
    pytest.importorskip("airflow")
    use_hook(project, monkeypatch, "dagwire-check")
    project.write("user/dags/report.py", "from airflow.sdk import DAG\nDAG('report', shedule=None)")
    refused = commit("user")
    assert refused.returncode == 1 and "dags/report.py:2:1: error:" in refused.stdout


def test_a_commit_waits_for_its_twins(project: Project, monkeypatch: pytest.MonkeyPatch) -> None:
    use_hook(project, monkeypatch, "dagwire-gen")
    project.write("user/sales.py", SALES)
    project.gen("user")
    assert commit("user").returncode == 0

    project.write("user/sales.py", SALES.replace("-> str", "-> bytes"))
    refused = commit("user")
    assert refused.returncode == 1 and "wrote sales_ref.py" in refused.stdout
    assert commit("user").returncode == 0

    (project.root / "user/sales.py").unlink()
    assert "removed sales_ref.py" in commit("user").stdout
