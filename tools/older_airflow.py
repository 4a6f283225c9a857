"""Run `to_dag`'s tests on another Airflow, by default 3.1: `python -m tools.older_airflow`.

It installs that Airflow in an environment of its own, adds dagwire, checks that no package moved,
and runs the tests there against a real server on loopback. In that run this module is a pytest
plugin, which adapts the test helpers to the older database.
"""

from __future__ import annotations

import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tools.airflow_client import LocalAirflow, Run, wait_for
from tools.local_airflow import ROOT, AirflowError

if TYPE_CHECKING:
    import pytest

TESTS = [
    *("tests/conformance", "tests/airflow", "-k", "to_dag"),
    # These two describe the Airflow in the lock file.
    *(
        "--ignore",
        "tests/airflow/test_serialized.py",
        "--ignore",
        "tests/airflow/test_installing.py",
    ),
]

_KNOWN_TO_INSTALL = {"3.1": "2026-03-15", "3.2": "2026-06-20", "3.3": "2026-11-01"}

_USES_3_3 = "its task uses a state store or Retry(after=)"
FAIL_BEFORE_3_3 = {
    "test_retry_sets_its_own_delay": _USES_3_3,
    "test_a_retry_policy_decides_from_the_exception": _USES_3_3,
    "test_reschedule_calls_the_task_again_within_one_try": _USES_3_3,
    "test_task_state_survives_a_retry_until_it_is_deleted": _USES_3_3,
    "test_asset_state_belongs_to_the_asset_and_outlives_the_task": _USES_3_3,
    "test_an_outlet_gets_one_event_with_its_extra_and_only_on_success": _USES_3_3,
    "test_our_event_starts_a_stock_dag": _USES_3_3,
    "test_an_answer_that_was_not_offered_never_reaches_the_body": (
        "the server accepts the answer, so it is the task that refuses it"
    ),
}
_WOULD_WAIT_IN_VAIN = "test_our_event_starts_a_stock_dag"

# One such task would be a build error for its whole file. This lets the other tasks run.
_WITHOUT_BUILD_CHECK = "import dagwire.airflow._dag as d\nd.missing_features = lambda plan: ()\n"


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--version", default="3.1", show_default=True, help="3.1 means the latest 3.1.x.")
@click.option(
    "--as-of",
    help="Take Airflow and its packages as they were on this day: later ones can break it. "
    "3.1, 3.2 and 3.3 have a default.",
)
@click.argument("pytest_arguments", nargs=-1)
def main(version: str, as_of: str | None, pytest_arguments: tuple[str, ...]) -> None:
    """Install Apache Airflow VERSION in a temporary folder, and test to_dag on it."""
    wanted = f"apache-airflow=={version}{'.*' if version.count('.') < 2 else ''}"
    as_of = as_of or _KNOWN_TO_INSTALL.get(".".join(version.split(".")[:2]))
    if not as_of:
        raise click.UsageError(f"Airflow {version} needs --as-of")
    with tempfile.TemporaryDirectory(prefix="older-airflow-") as folder:
        python = str(Path(folder, "venv", "bin", "python"))
        _uv("venv", "--python", sys.executable, str(Path(folder, "venv")))

        def install(*requirements: str) -> set[str]:
            _uv("pip", "install", "--python", python, "--compile-bytecode", *requirements)
            return set(_uv("pip", "freeze", "--python", python).splitlines())

        click.echo(f"Installing {wanted} ...")
        before = install(wanted, "apache-airflow-providers-sqlite", "--exclude-newer", as_of)
        after = install("--reinstall-package", "dagwire", str(ROOT))
        if moved := before - after:
            raise click.ClickException(f"installing dagwire changed {', '.join(sorted(moved))}")
        airflow = next(line for line in before if line.startswith("apache-airflow=="))
        click.echo(f"{airflow}: installing dagwire changed none of its {len(before)} packages")

        install("pytest", "pytest-timeout")
        environment = {k: v for k, v in os.environ.items() if k != "DAGWIRE_TEST_AIRFLOW"}
        environment["AIRFLOW_HOME"] = str(Path(folder, "home"))
        command = [python, "-m", "pytest", "-p", "tools.older_airflow", *TESTS, *pytest_arguments]
        sys.exit(subprocess.call(command, cwd=ROOT, env=environment))


def _uv(*arguments: str) -> str:
    done = subprocess.run([sys.executable, "-m", "uv", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return done.stdout


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    import pytest

    from dagwire.airflow._versions import INSTALLED

    if INSTALLED < (3, 4):
        for method in (instances, xcoms, clear):
            setattr(Run, method.__name__, method)
        for call in (api, trigger):
            setattr(LocalAirflow, call.__name__, call)
    if INSTALLED < (3, 3):
        setattr(Run, answer.__name__, answer)
        targets: Any = sys.modules["tests.conformance.targets"]
        targets.DAG_FILE = _WITHOUT_BUILD_CHECK + targets.DAG_FILE
        for item in items:
            name = item.name.partition("[")[0]
            if reason := FAIL_BEFORE_3_3.get(name):
                run = name != _WOULD_WAIT_IN_VAIN
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True, run=run))


def api(airflow: LocalAirflow, *request: Any, api: Callable[..., Any] = LocalAirflow.api) -> Any:
    """Here a busy API server finds SQLite locked now and then, and does not try again itself."""
    for _ in range(5):
        try:
            return api(airflow, *request)
        except AirflowError as error:
            if " gave 500: " not in str(error):
                raise
    return api(airflow, *request)


def trigger(
    airflow: LocalAirflow,
    dag_id: str,
    *conf: Any,
    trigger: Callable[..., Run] = LocalAirflow.trigger,
) -> Run:
    """Here a busy scheduler fails any task whose trigger fires at once, so those run alone."""
    if not dag_id.endswith("_deferring"):
        return trigger(airflow, dag_id, *conf)
    busy = "SELECT 1 FROM task_instance WHERE state IN ('scheduled', 'queued', 'running')"
    wait_for(lambda: not airflow.query(busy), "an idle scheduler")
    return trigger(airflow, dag_id, *conf).wait()


def instances(run: Run) -> list[dict[str, Any]]:
    sql = "SELECT * FROM task_instance WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index"
    return run.airflow.query(sql, run.dag_id, run.run_id)


def xcoms(run: Run, task_id: str, map_index: int = -1) -> dict[str, Any]:
    sql = "SELECT * FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?"
    rows = run.airflow.query(sql, run.dag_id, run.run_id, task_id, map_index)
    return {row["key"]: row["value"] for row in rows}


def clear(run: Run, *task_ids: str, clear: Callable[..., None] = Run.clear) -> None:
    """Here a cleared task keeps its end date, by which the tests would see it end again."""
    sql = "UPDATE task_instance SET end_date = NULL WHERE run_id = ? AND task_id = ?"
    with (
        closing(sqlite3.connect(run.airflow.home / "airflow.db", timeout=60)) as database,
        database,
    ):
        database.executemany(sql, [(run.run_id, task_id) for task_id in task_ids])
    clear(run, *task_ids)


def answer(run: Run, task_id: str, option: str, map_index: int = -1) -> None:
    """Here a question waits in the triggerer."""
    run.wait_for_task(task_id, "deferred", map_index=map_index)
    path = f"{run._path}/taskInstances/{task_id}/{map_index}/hitlDetails"
    run.airflow.api("PATCH", path, {"chosen_options": [option]})


if __name__ == "__main__":
    main()
