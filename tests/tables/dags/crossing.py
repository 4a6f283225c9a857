"""Frames and a file that cross edges. The test adds the lines that deploy the Dag."""

import os
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import polars as pl

from dagwire import Columns, Context, DagDef, File, Store, TaskDef, each, variable


@dataclass
class Amount:
    amount: int


def extract(ctx: Context) -> pl.LazyFrame:
    """On its first try, it is killed while its rows are being written."""
    rows = pl.LazyFrame({"id": range(100_000)}).with_columns(amount=pl.col("id") % 10)

    def die(batch: pl.DataFrame) -> pl.DataFrame:
        os.kill(os.getpid(), signal.SIGKILL)
        return batch

    return pl.concat([rows, rows.map_batches(die)]) if ctx.try_number == 1 else rows


def split(rows: pl.LazyFrame) -> list[pl.DataFrame]:
    return list(rows.collect().iter_slices(50_000))


def subtotal(part: Annotated[pl.DataFrame, Columns(Amount)]) -> pl.DataFrame:
    return part.sum()


def join(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts)


def export(totals: pl.DataFrame) -> File:
    path = Path(tempfile.mkdtemp(), "totals.csv")
    totals.write_csv(path)
    return File(path)


def read(file: File) -> list[str]:
    return [file.path.name, *file.path.read_text().split()]


def build(dag_id: str) -> tuple[DagDef, TaskDef]:
    dag = DagDef(dag_id).config("store", Store(variable("lake_url"), conn_id="lake"))
    first = TaskDef("extract", extract).config("retries", 1).config("retry_delay", "PT0S")
    parts = TaskDef("split", split).inputs(first)
    totals = TaskDef("subtotal", subtotal).inputs(each(parts))
    dag.add_task(first).add_task(parts).add_task(totals)
    joined = TaskDef("join", join).inputs(totals)
    file = TaskDef("export", export).inputs(joined)
    dag.group("finish", fused=True).add_task(joined).add_task(file)
    return dag.add_task(TaskDef("read", read).inputs(file)), first
