"""Typed tasks among provider operators: a sensor, Bash and SQL. This is an Airflow Dag file.

It needs one Connection:  airflow connections add shop_db --conn-type sqlite --conn-host shop.db
"""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.python import PythonSensor
from shop_ref import ShopRef

from dagwire import Builder, gather, wiring
from dagwire.airflow import to_dag


@dataclass
class ShopParams:
    orders: int = 3


@dataclass
class Summary:
    text: str
    is_record: bool


def sql(task_id: str, statement: str, parameters: object = None) -> SQLExecuteQueryOperator:
    return SQLExecuteQueryOperator(
        task_id=task_id,
        conn_id="shop_db",
        sql=statement,
        parameters=parameters,  # type: ignore[arg-type]
    )


@Builder.Dag(id="shop", params=ShopParams, task_defaults=Builder.Task(retries=1))
class Shop:
    """Counts the orders in an export, logs the count, and announces a record."""

    @Builder.Task
    def export(self, orders: int) -> Path:
        """Stands in for the system that delivers the file."""
        path = Path(tempfile.mkdtemp(), "orders.txt")
        path.write_text("".join(f"order-{number}\n" for number in range(orders)))
        return path

    @Builder.Task
    def summarize(self, newest_first: list[tuple[str, int]]) -> Summary:
        (_, latest), *earlier = newest_first
        return Summary(f"{latest} orders", all(latest > count for _, count in earlier))

    @wiring
    def flow(f: ShopRef) -> None:
        file = f.export(f.params.get(lambda p: p.orders))
        arrived = f.operator(
            lambda path: PythonSensor(
                task_id="arrived", python_callable=os.path.exists, op_args=[path], timeout=600
            ),
            file,
        )
        # In `env`, a value stays data. In the command itself it would be shell code.
        count = f.after(arrived).operator(
            lambda path: BashOperator(
                task_id="count", bash_command='wc -l < "$FILE"', env={"FILE": path}, append_env=True
            ),
            file,
            returns=str,
        )

        db = f.group("db")
        table = db.operator(lambda: sql("create", "CREATE TABLE IF NOT EXISTS log (file, n INT)"))
        logged = db.after(table).operator(
            lambda row: sql("insert", "INSERT INTO log VALUES (?, ?)", row), gather([file, count])
        )
        rows = db.after(logged).operator(
            lambda: sql("select", "SELECT file, n FROM log ORDER BY rowid DESC"),
            returns=list[tuple[str, int]],
        )

        summary = f.summarize(rows)
        f.when(summary.get(lambda s: s.is_record)).operator(
            lambda text: BashOperator(
                task_id="announce", bash_command='echo "A record: $TEXT"', env={"TEXT": text}
            ),
            summary.get(lambda s: s.text),
        )


shop = to_dag(Shop)
