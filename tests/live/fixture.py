"""The `airflow` fixture: one real Airflow for the whole test session."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from tools.local_airflow import LocalAirflow


@pytest.fixture(scope="session")
def airflow(tmp_path_factory: pytest.TempPathFactory) -> Iterator[LocalAirflow]:
    """Set DAGWIRE_TEST_AIRFLOW to the home of a running one to save the start."""
    if home := os.environ.get("DAGWIRE_TEST_AIRFLOW"):
        yield LocalAirflow(Path(home))
        return
    started = LocalAirflow.start(tmp_path_factory.mktemp("airflow"))
    yield started
    started.stop()
