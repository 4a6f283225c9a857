"""Packed bundles on a real Airflow."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.packing.projects import dag, header, pack, pyproject, write
from tools.local_airflow import Deployment, LocalAirflow, Run, wait_for

pytestmark = pytest.mark.live

PREFIX = f"pack_{uuid.uuid4().hex[:8]}"
VERSIONS = {"old": "3.0.3", "new": "3.0.4"}  # Both have wheels for Python 3.11 to 3.14.
REPORT = """
import importlib.metadata, importlib.util, sys
from markupsafe import _speedups
return {
    "version": importlib.metadata.version("markupsafe"),
    "compiled": _speedups.__file__.endswith(".so"),
    "sees_airflow": importlib.util.find_spec("airflow") is not None,
    "site_packages": [p for p in sys.path if "site-packages" in p and "/unpacked/" not in p],
}
"""


@pytest.fixture(scope="module")
def deployed(
    airflow: LocalAirflow, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[dict[str, Deployment]]:
    deployments = {}

    def deploy(name: str, files: dict[str, str], *options: str) -> Path:
        bundle = pack(write(tmp_path_factory.mktemp(name), files), *options)
        switch.touch()
        deployments[name] = airflow.deploy(f"{PREFIX}/{name}", bundle)
        return bundle

    for name, version in VERSIONS.items():
        switch = tmp_path_factory.mktemp("switch") / "on"
        files = {"sales.py": dag(REPORT, id=f"{PREFIX}_{name}")}
        bundle = deploy(name, {**files, "pyproject.toml": pyproject(f"markupsafe=={version}")})

    damaged = bytearray(bundle.read_bytes())
    damaged[header(bundle)[1] + 100] ^= 1
    deployments["damaged"] = airflow.deploy(f"{PREFIX}/damaged", bytes(damaged))

    # These misbehave only on Airflow, after they are packed.
    top = "import sys, time\nif '--comm' in str(sys.argv): time.sleep(600)"
    deploy("sleepy", {"sales.py": dag(id=f"{PREFIX}_sleepy", top=top)})

    switch = tmp_path_factory.mktemp("switch") / "on"
    files = {
        f"dag{n}.py": dag(
            id=f"{PREFIX}_five{n}",
            module=f"dag{n}",
            top="import os",
            argument=f"1 / (not os.path.exists({str(switch)!r}))" if n == 3 else "0",
        )
        for n in range(5)
    }
    deploy("five", files, "--dynamic")
    yield deployments
    for deployment in deployments.values():
        deployment.remove()


@pytest.fixture(scope="module")
def runs(airflow: LocalAirflow, deployed: dict[str, Deployment]) -> dict[str, Run]:
    for name in (*VERSIONS, "five"):
        deployed[name].wait(check=False)
    return {name: airflow.trigger(f"{PREFIX}_{name}") for name in (*VERSIONS, "five1")}


@pytest.mark.parametrize("name", VERSIONS)
def test_two_versions_of_a_compiled_package_run_side_by_side_without_airflow(
    runs: dict[str, Run], name: str
) -> None:
    assert runs[name].wait().state == "success", runs[name].log("work")
    assert runs[name].value("work") == {
        "version": VERSIONS[name],
        "compiled": True,
        "sees_airflow": False,
        "site_packages": [],
    }


def test_a_module_that_sleeps_on_import_still_parses(deployed: dict[str, Deployment]) -> None:
    assert deployed["sleepy"].wait().dag_ids() == [f"{PREFIX}_sleepy"]


def test_one_broken_dag_of_five_leaves_the_other_four(
    deployed: dict[str, Deployment], runs: dict[str, Run]
) -> None:
    five = deployed["five"]
    assert five.dag_ids() == [f"{PREFIX}_five{n}" for n in (0, 1, 2, 4)]
    assert runs["five1"].wait().state == "success"

    def error() -> str:
        # Airflow forgets this error at each refresh of the folder, here every second.
        return five.airflow.deploy(five.name, five.path).wait(check=False).import_error()

    text = wait_for(error, "the import error")
    assert f"{PREFIX}_five3" in text
    assert "ZeroDivisionError" in text


def test_the_code_view_shows_each_dags_own_file(
    airflow: LocalAirflow, runs: dict[str, Run]
) -> None:
    for name, marker in (("old", "import _speedups"), ("five2", "from dag2_ref import")):
        assert marker in airflow.api("GET", f"/dagSources/{PREFIX}_{name}")["content"]


def test_a_damaged_bundle_is_an_import_error(deployed: dict[str, Deployment]) -> None:
    assert "SHA-256 does not match" in deployed["damaged"].wait(check=False).import_error()
