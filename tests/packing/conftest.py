from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.packed.fake import FakeSupervisor, parse_request, startup_details
from tests.packing.projects import dag, pack, write

OBSERVER = """
import importlib.util, os, sys
return {
    "modules": sorted(sys.modules),
    "finds": [name for name in ("airflow", "click", "stray") if importlib.util.find_spec(name)],
    "compiled": all(os.path.exists(sys.modules[m].__spec__.cached) for m in (__name__, "msgspec")),
    "given": given,
}
"""


@pytest.fixture(scope="package", autouse=True)
def _packing_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path_factory.mktemp("packing-cache")))
        yield


@pytest.fixture(scope="package")
def bundle(tmp_path_factory: pytest.TempPathFactory, _packing_cache: None) -> Path:
    """Two Dags in two modules. The task of `sales` says what it can see."""
    files = {
        "sales.py": dag(OBSERVER, argument="'{{ ds }}'"),
        "stock.py": dag(id="stock", module="stock"),
    }
    return pack(write(tmp_path_factory.mktemp("project"), files))


class Worker:
    """A machine with a cache of its own, on which a stand-in supervisor starts bundles."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cache = folder / "cache/unpacked"
        self.started: list[FakeSupervisor] = []

    def start(self, bundle: Path, **environment: str) -> FakeSupervisor:
        settings = {"DAGWIRE_CACHE_DIR": str(self.cache.parent), "DAGWIRE_PYTHON": sys.executable}
        own = Path(tempfile.mkdtemp(dir=self.folder))
        self.started.append(FakeSupervisor(own, bundle, **settings | environment))
        return self.started[-1]

    def task(
        self, bundle: Path, dag_id: str = "sales", task_id: str = "work", **environment: str
    ) -> FakeSupervisor:
        return self.start(bundle, **environment).begin(startup_details(dag_id, task_id)).finish()

    def parse(self, bundle: Path, **environment: str) -> tuple[dict[str, Any], str]:
        """The Dags by id, and the import errors."""
        started = self.start(bundle, _AIRFLOW_PROCESS_CONTEXT="client", **environment)
        (answer,) = started.begin(parse_request()).finish().requests
        dags = [each["data"]["dag"] for each in answer["serialized_dags"]]
        return {each["dag_id"]: each for each in dags}, "".join(answer["import_errors"].values())


@pytest.fixture
def worker(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Worker]:
    worker = Worker(tmp_path_factory.mktemp("worker"))
    yield worker
    for supervisor in worker.started:
        supervisor.close()
