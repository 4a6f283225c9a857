"""Tables on the command line, and the ELT example against a real API and database."""

import importlib
import shutil
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import psycopg
import pytest

from dagwire import testing
from tests.test_examples import EXAMPLES, dagwire

NO_STORE = """
from dagwire import Bundle, DagDef, File, TaskDef

def export() -> File: ...

bundle = Bundle(DagDef("d").add_task(TaskDef("export", export)))
"""


def test_pack_refuses_a_dag_that_needs_a_store(tmp_path):
    (tmp_path / "dag.py").write_text(NO_STORE)
    packed = dagwire("pack", tmp_path, "-o", tmp_path / "bundle")
    assert packed.returncode == 1
    assert "dag.py:6:17: error: Dag 'd' needs a store on Airflow" in packed.stderr


def test_run_takes_a_file_as_a_mock_and_shows_shapes(tmp_path):
    project = shutil.copytree(EXAMPLES / "elt", tmp_path / "elt")
    row = {
        "id": 1,
        "placed_at": datetime(2026, 3, 1, tzinfo=UTC),
        "region": "n",
        "amount": Decimal(1),
    }
    pl.DataFrame([row]).write_parquet(tmp_path / "page.parquet")
    mocks = ["--mock", "list_pages=[1]", "--mock", f"fetch={tmp_path}/page.parquet"]
    ran = dagwire("run", project, "--task", "audit", "--logical-date", "2026-03-01", *mocks)
    assert ran.returncode == 0, ran.stderr
    assert "[DataFrame 1 x 4 (id, placed_at, region" in ran.stdout


@pytest.fixture
def daily_orders(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "elt")
    yield importlib.import_module("daily_orders").DailyOrders
    del sys.modules["daily_orders"], sys.modules["daily_orders_ref"]


def test_the_elt_example_loads_a_day_once_and_stops_at_bad_data(daily_orders, shop_port, warehouse):
    def run(day):
        connections = {"shop": f"http://127.0.0.1:{shop_port}", "warehouse": warehouse}
        start = datetime(2026, 3, day, tzinfo=UTC)
        return testing.run(daily_orders, connections=connections, logical_date=start)

    assert [run(day)["load"].value for day in (1, 2, 1)] == [144] * 3
    bad = run(13)
    assert str(bad["audit"].error) == "72 of 144 orders have no amount"
    assert bad["load"].state == "upstream_failed"
    with psycopg.connect(warehouse) as connection:
        days = connection.execute(
            "select day, sum(revenue) from daily_revenue group by 1 order by 1"
        )
        assert days.fetchall() == [(date(2026, 3, day), Decimal("732.20")) for day in (1, 2)]
