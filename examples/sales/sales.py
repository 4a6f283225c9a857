"""Load a CSV of orders into SQLite, and report on it."""

import csv
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from sales_ref import SalesRef

from dagwire import Builder, Client, wiring


@dataclass
class Order:
    id: str
    day: date
    region: str
    amount: Decimal


@Builder.Dag(id="sales", schedule="@daily", task_defaults=Builder.Task(retries=1))
class Sales:
    """Loads the orders into SQLite, and totals them by region."""

    @Builder.Task(retries=3, retry_delay=timedelta(minutes=1))
    def extract(self, client: Client) -> list[Order]:
        """Read the CSV that the Variable `sales_csv` names, or else the sample."""
        path = Path(client.get_variable("sales_csv", Path(__file__).with_name("orders.csv")))
        with path.open(newline="", encoding="utf-8-sig") as file:
            return [
                Order(r["id"], date.fromisoformat(r["day"]), r["region"], Decimal(r["amount"]))
                for r in csv.DictReader(file)
            ]

    @Builder.Task
    def load(self, client: Client, orders: list[Order]) -> Path:
        """Replace the orders table, so that a retry loads nothing twice."""
        database = Path(client.get_variable("sales_db", "") or f"{tempfile.mkdtemp()}/sales.db")
        rows = [(o.id, o.day.isoformat(), o.region, int(o.amount * 100)) for o in orders]
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("DROP TABLE IF EXISTS orders")
            db.execute("CREATE TABLE orders (id TEXT PRIMARY KEY, day, region, cents)")
            db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", rows)
        return database

    @Builder.Task
    def totals(self, database: Path) -> dict[str, Decimal]:
        with closing(sqlite3.connect(database)) as db:
            rows = db.execute("SELECT region, SUM(cents) FROM orders GROUP BY region")
            return {region: Decimal(cents).scaleb(-2) for region, cents in rows}

    @Builder.Task
    def report(self, totals: dict[str, Decimal], top: int = 3) -> str:
        best = sorted(totals, key=totals.__getitem__, reverse=True)[:top]
        return ", ".join(f"{region} {totals[region]}" for region in best)

    @wiring
    def flow(f: SalesRef) -> None:
        database = f.load(f.extract())
        f.report(f.totals(database), top=2)
