"""A bundle that builds its Dags on the worker, when they break or change there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pytest

from tests.live.deploying import Project, failure, result
from tools.local_airflow import AirflowError, Deployment, LocalAirflow, wait_for

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def project(airflow: LocalAirflow, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Project]:
    project = Project(airflow, "dynamic", tmp_path_factory.mktemp("dynamic"))
    project.pack("--dynamic")
    yield project
    project.remove()


def redeploy(project: Project) -> Deployment:
    return project.deploy(project.folder / "dist" / "bundle").wait(check=False)


def listed_error(project: Project) -> str:
    """As the UI gets it, after a fresh parse."""
    redeploy(project)
    errors = project.airflow.api("GET", "/importErrors?limit=100")["import_errors"]
    return "".join(error["stack_trace"] for error in errors if project.prefix in error["filename"])


def fleeting_error(project: Project) -> str:
    """The error of a fresh parse, unless a refresh of the folder dropped it before it was seen."""
    deployment = project.deploy(project.folder / "dist" / "bundle")
    with suppress(AirflowError):
        return wait_for(deployment.import_error, "the import error", timeout=15)
    return ""


@contextmanager
def flagged(project: Project, name: str) -> Iterator[None]:
    flag = project.airflow.home / f"{project.prefix}.{name}"
    flag.touch()
    try:
        yield
    finally:
        flag.unlink()


def test_one_broken_dag_is_an_import_error_and_the_other_four_run(project: Project) -> None:
    with flagged(project, "broken"):
        # Each refresh of the folder, here every second, drops the error until the next parse.
        error = wait_for(lambda: listed_error(project), "the import error")
        assert f"Dag '{project.prefix}_3' is broken" in error
        assert "stranger" in error
        active = project.airflow.query(
            "SELECT dag_id FROM dag WHERE dag_id LIKE ? AND NOT is_stale", f"{project.prefix}%"
        )
        assert sorted(row["dag_id"][-1] for row in active) == ["0", "1", "2", "4"]
        assert result(project.trigger("4"), "work") == "worked"


def test_a_task_that_left_the_bundle_is_rescheduled_and_then_fails(project: Project) -> None:
    assert redeploy(project).import_error() == ""
    with flagged(project, "renamed"):
        run = project.trigger("0").wait()
    assert run.states() == {"work": "failed"}
    assert run.log("work").count("Cannot start yet") == 1
    assert "deploy the same bundle to every machine" in run.log("work")


def test_a_module_that_cannot_be_imported_is_reported_as_that(project: Project) -> None:
    redeploy(project)
    cause = "importing customers.py raised OSError: the customer list is gone"
    with flagged(project, "unimportable"):
        assert cause in failure(project.trigger("1"), "work")
        assert cause in wait_for(lambda: fleeting_error(project), "the import error")
