"""`dagwire check` raises no false alarm on the example Dags that ship with Airflow."""

import shutil
import subprocess
from importlib.resources import files

import pytest

from tests.commands.workspace import DAGWIRE


@pytest.mark.wide
def test_airflows_example_dags_pass(tmp_path, monkeypatch):
    examples = files("airflow") / "example_dags"
    packages = {"core": examples, "standard": files("airflow.providers.standard") / "example_dags"}
    for name, folder in packages.items():
        shutil.copytree(folder, tmp_path / "dags" / name, ignore=shutil.ignore_patterns("plugins"))
    monkeypatch.setenv("AIRFLOW__CORE__LOAD_EXAMPLES", "True")  # It brings their plugins.
    ended = subprocess.run([*DAGWIRE, "check"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert int(ended.stdout.split()[1]) > 100
