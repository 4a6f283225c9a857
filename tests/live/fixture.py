"""Fixtures that start a real Airflow, once for the whole test session."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from tools import airflow_database, postgres, programs
from tools.local_airflow import LocalAirflow


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--celery", action="store_true", help="run the live tests on a Celery worker")
    parser.addoption("--wide", action="store_true", help="also run the tests marked `wide`")
    parser.addoption("--require-postgres", action="store_true", help="do not fall back to SQLite")


def pytest_sessionstart(session: pytest.Session) -> None:
    if session.config.getoption("--require-postgres") and not postgres.is_available():
        raise pytest.UsageError(programs.POSTGRES.how_to_install())


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Say so if the live tests had no PostgreSQL. pytest hides what their fixture printed."""
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    if any("live" in report.keywords for report in reports) and not programs.POSTGRES.find():
        terminalreporter.write_line(airflow_database.SQLITE_NOTICE, yellow=True)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Leave out the `wide` tests, unless `--wide` or `-m` asks for them."""
    if not config.getoption("--wide") and "wide" not in config.getoption("markexpr"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("wide")])
        items[:] = [item for item in items if not item.get_closest_marker("wide")]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wide: needs Celery, heavy providers or another Airflow")


@pytest.fixture(scope="session")
def airflow(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[LocalAirflow]:
    """Airflow on PostgreSQL. DAGWIRE_TEST_AIRFLOW may name the home of one that is running."""
    if home := os.environ.get("DAGWIRE_TEST_AIRFLOW"):
        yield LocalAirflow(Path(home))
        return
    celery = pytestconfig.getoption("--celery")
    config = {"core": {"sensitive_var_conn_names": "house_pin"}}
    started = LocalAirflow.start(tmp_path_factory.mktemp("airflow"), config=config, celery=celery)
    yield started
    started.stop()


@pytest.fixture(scope="session")
def celery_airflow(request: pytest.FixtureRequest) -> Iterator[LocalAirflow]:
    """Airflow with CeleryExecutor, Redis and a separate worker. Mark its tests `wide`."""
    if request.config.getoption("--celery"):
        yield request.getfixturevalue("airflow")
        return
    home = request.getfixturevalue("tmp_path_factory").mktemp("celery-airflow")
    started = LocalAirflow.start(home, celery=True)
    yield started
    started.stop()
