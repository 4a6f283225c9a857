"""On a real Airflow: a frame across one edge, beside stock XCom and Parquet written by hand."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench, unique
from benchmarks.registry import row
from benchmarks.results import Result, Sample
from tools.local_airflow import wait_for

_LONGEST_RUN_SECONDS = 900
_OURS, _BY_HAND, _XCOM = "to_dag", "Parquet by hand", "stock XCom"

_SHARED = """
import json, re, time
import numpy as np
import {library} as library

def note(moment):
    with open("/proc/self/status") as status:
        kilobytes = int(re.search("VmHWM:(.*)kB", status.read())[1])
    with open({notes!r}, "a") as file:
        file.write(json.dumps([moment, time.time(), kilobytes]) + "\\n")

def make():
    draw = np.random.default_rng(0)
    columns = {{"id": np.arange({rows}), "amount": np.ones({rows})}}
    columns |= {{f"c{{n}}": draw.integers(0, 100_000, {rows}) / 100 for n in range({width} - 2)}}
    frame = library.DataFrame(columns)
    note("made")
    return frame

def use(frame):
    note("received")
    return [int(frame["amount"].sum()), len(frame.columns)]
"""
_STOCK = """
from airflow.sdk import dag, task

@task(on_success_callback=lambda context: note("sent"))
def send():
    {send}

@task
def take(given):
    return use({take})

@dag(dag_id={id!r})
def edge():
    take(send())

edge()
"""
_DAGWIRE = """
from dataclasses import dataclass
from typing import Annotated
from dagwire import Columns, Context, DagDef, Store, TaskDef
from dagwire.airflow import to_dag

@dataclass
class Two:
    id: int
    amount: float

def sent(ctx: Context) -> None:
    note("sent")

def send() -> library.DataFrame:
    return make()

def take(frame: {wanted}) -> list[int]:
    return use(frame)

first = TaskDef("send", send).config("on_success_callback", sent)
edge = DagDef({id!r}).config("store", Store({store!r})).add_task(first)
dag = to_dag(edge.add_task(TaskDef("take", take).inputs(first)))  # airflow DAG
"""


class _Case(NamedTuple):
    library: str
    rows: int
    width: int = 5
    reads_two: bool = False

    def __str__(self) -> str:
        columns = f"2 columns of {self.width}" if self.reads_two else f"{self.width} columns"
        return f"{self.library}, {self.rows:,} rows, {columns}"


@row("tables", "A frame across an edge", live=True)
def tables(bench: Bench) -> Iterator[Result]:
    """From the sender's `return` to its end, plus from the receiver's start to its first line.

    Memory is the peak of the larger task. The store is a local folder, as is the file written by
    hand. Stock XCom runs once, and takes only pandas frames.
    """
    rows = bench.pick(3_000_000, 30_000)
    yield from _compared(bench, _Case("pandas", rows), _XCOM)
    for library in ("pandas", "polars"):
        yield from _compared(bench, _Case(library, rows), _BY_HAND)


@row("large-tables", "Ten times the rows", live=True)
def large_tables(bench: Bench) -> Iterator[Result]:
    """Measured as a frame across an edge is."""
    yield from _compared(bench, _Case("polars", bench.pick(30_000_000, 300_000)), _BY_HAND)


@row("columns", "Two columns out of fifty", live=True)
def columns(bench: Bench) -> Iterator[Result]:
    """The receiver alone, from its start to its first line, with and without `Columns`."""
    case = _Case("polars", bench.pick(1_000_000, 10_000), width=50, reads_two=True)
    ours = _measured(bench, case, _OURS)
    others = {
        "all 50": _measured(bench, case._replace(reads_two=False), _OURS),
        "2 by hand": _measured(bench, case, _BY_HAND),
    }
    for name, other in others.items():
        yield Result(str(case), ours.read, Sample(name, other.read.values), "s")
        yield Result(str(case), ours.reader_memory, Sample(name, other.reader_memory.values), "MB")


class _Costs(NamedTuple):
    edge: Sample
    memory: Sample
    read: Sample
    reader_memory: Sample


def _compared(bench: Bench, case: _Case, side: str) -> Iterator[Result]:
    ours, other = _measured(bench, case, _OURS), _measured(bench, case, side)
    yield Result(str(case), ours.edge, other.edge, "s")
    yield Result(str(case), ours.memory, other.memory, "MB")


def _source(case: _Case, side: str, dag_id: str, folder: Path) -> str:
    shared = _SHARED.format(**case._asdict(), notes=str(folder / "notes"))
    if side == _OURS:
        wanted = (
            "Annotated[library.DataFrame, Columns(Two)]" if case.reads_two else "library.DataFrame"
        )
        return shared + _DAGWIRE.format(id=dag_id, store=str(folder), wanted=wanted)
    if side == _XCOM:
        return shared + _STOCK.format(id=dag_id, send="return make()", take="given")
    path = str(folder / "frame.parquet")
    write = "to_parquet" if case.library == "pandas" else "write_parquet"
    send = f"make().{write}({path!r}); return {path!r}"
    take = f"library.read_parquet(given, columns={['id', 'amount'] if case.reads_two else None})"
    return shared + _STOCK.format(id=dag_id, send=send, take=take)


@cache
def _measured(bench: Bench, case: _Case, side: str) -> _Costs:
    dag_id, folder = unique("tables"), bench.folder()
    deployment = bench.airflow.deploy(
        f"benchmarks/{dag_id}.py", _source(case, side, dag_id, folder)
    )
    costs = _Costs(*(Sample(side, []) for _ in _Costs._fields))
    try:
        deployment.wait()
        for _ in range(1 if side == _XCOM else bench.repeats(5)):
            for sample, value in zip(costs, _run_once(bench, case, dag_id, folder), strict=True):
                sample.values.append(value)
            shutil.rmtree(folder)
            folder.mkdir()
    finally:
        deployment.remove()
    return costs


def _run_once(bench: Bench, case: _Case, dag_id: str, folder: Path) -> tuple[float, ...]:
    run = bench.airflow.trigger(dag_id).wait(_LONGEST_RUN_SECONDS)
    if run.value("take") != [case.rows, 2 if case.reads_two else case.width]:
        raise RuntimeError(f"{dag_id} gave {run.value('take')}: {run.states()}")
    notes = folder / "notes"
    wait_for(lambda: notes.read_text().count("\n") == 3, "the sender's callback")
    lines = [json.loads(line) for line in notes.read_text().splitlines()]
    at = {moment: seconds for moment, seconds, _ in lines}
    peak = {moment: kilobytes / 1024 for moment, _, kilobytes in lines}
    read = at["received"] - run.instance("take")["start_date"].timestamp()
    return at["sent"] - at["made"] + read, max(peak.values()), read, peak["received"]
