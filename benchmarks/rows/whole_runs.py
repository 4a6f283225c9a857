"""On a real Airflow: whole runs that are fused or batched, beside stock TaskFlow."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from benchmarks.bench import Bench, unique
from benchmarks.pipelines import Pipeline
from benchmarks.registry import row
from benchmarks.results import Result, Sample

_OURS = ("bundle", "to_dag")
_NAMES = {"stock": "stock", "merged": "merged by hand"}
_LONGEST_RUN_SECONDS = 1800
_MAPPED = Pipeline(steps=1, items=200, batch=100)


class _Costs(NamedTuple):
    seconds: Sample
    memory: Sample
    """The peak of the task that adds up every item, which is the largest."""
    database: Sample


@row("fused", "Whole runs: fused steps", live=True)
def fused(bench: Bench) -> Iterator[Result]:
    """From a run's start to its end.

    Trivial steps show Airflow's scheduling alone, which is all that fusing removes. Steps that
    do real work gain less. "Merged by hand" is stock TaskFlow with plain Python loops inside as
    many task instances, which gives up each step's retries, log section and type checks.
    """
    yield from _beside_stock(bench, Pipeline(steps=bench.pick(30, 5)))
    yield from _beside_stock(bench, Pipeline(steps=bench.pick(30, 2), works=True))


@row("batched", "Whole runs: batched items", live=True)
def batched(bench: Bench) -> Iterator[Result]:
    """From a run's start to its end: a list, its items, and their total.

    Stock runs once, since it takes minutes. It cannot map 100,000 items with Airflow's default
    settings, so that case stands beside its time for 200.
    """
    small = bench.pick(_MAPPED, Pipeline(steps=1, items=6, batch=3))
    yield from _beside_stock(bench, small)
    large = bench.pick(Pipeline(1, 100_000, 10_000), Pipeline(1, 2000, 1000))
    yield from _beside_stock(bench, large, stock_case=small)
    if not bench.quick:
        thousand = Pipeline(steps=1, items=1000, batch=500)
        yield from _beside_stock(bench, thousand, stock_case=small if bench.brief else thousand)


@row("pipelines", "Whole runs: items through several steps", live=True)
def pipelines(bench: Bench) -> Iterator[Result]:
    """From a run's start to its end. Stock is a mapped task group, and runs once."""
    yield from _beside_stock(bench, bench.pick(Pipeline(3, 40, 20), Pipeline(3, 2, 2)))


@row("items", "Ten times the items", live=True)
def items(bench: Bench) -> Iterator[Result]:
    """How a batched run grows, in time, in its largest task's memory, and in the database."""
    sizes, batch = bench.pick(((100_000, 10_000), 10_000), ((2000, 200), 200))
    for target in _OURS:
        more, fewer = (_measured(bench, Pipeline(1, size, batch), target) for size in sizes)
        for what, ours, smaller in zip(_Costs._fields, more, fewer, strict=True):
            beside = Sample(f"{sizes[1]:,} items", smaller.values)
            unit = "s" if what == "seconds" else "MB"
            yield Result(f"{sizes[0]:,} items, {target}, {what}", ours, beside, unit)  # type: ignore[arg-type]


def _beside_stock(
    bench: Bench, case: Pipeline, stock_case: Pipeline | None = None
) -> Iterator[Result]:
    ours = {target: _measured(bench, case, target).seconds for target in _OURS}
    merged = _measured(bench, case, "merged").seconds
    stock = _measured(bench, stock_case or case, "stock").seconds
    if stock_case not in (None, case):
        stock = Sample(f"stock at {stock_case.items:,} items", stock.values)
    for target, seconds in ours.items():
        yield Result(f"{case}, {target}", seconds, stock, "s")
        yield Result(f"{case}, {target}", seconds, merged, "s")


@cache
def _measured(bench: Bench, case: Pipeline, side: str) -> _Costs:
    """Run one spelling of the case. A short one first runs untimed, to warm the workers."""
    airflow, dag_id = bench.airflow, unique(side)
    text = getattr(case, side)(dag_id)
    if side == "bundle":
        deployment = airflow.deploy(f"benchmarks/{dag_id}", bench.packed({f"{dag_id}.py": text}))
    else:
        deployment = airflow.deploy(f"benchmarks/{dag_id}.py", text)
    costs = _Costs(*(Sample(_NAMES.get(side, side), []) for _ in _Costs._fields))
    try:
        deployment.wait()
        turns = range(1) if side == "stock" else range(-1, bench.repeats(5))
        for turn in turns:
            measured = _run_once(bench, case, dag_id)
            for sample, value in zip(costs, measured, strict=True) if turn >= 0 else ():
                sample.values.append(value)
    finally:
        deployment.remove()
    return costs


def _run_once(bench: Bench, case: Pipeline, dag_id: str) -> tuple[float, float, float]:
    run = bench.airflow.trigger(dag_id).wait(_LONGEST_RUN_SECONDS)
    total, kilobytes = run.value("total") if case.items and run.state == "success" else (0, 0)
    if run.state != "success" or total != case.expected_total:
        raise RuntimeError(f"{dag_id} gave {total}, not {case.expected_total}: {run.states()}")
    (row,) = bench.airflow.query(
        "SELECT end_date - start_date AS took, ("
        "SELECT sum(pg_column_size(value)) FROM xcom_v2 JOIN task_instance AS instance "
        "ON instance.id = task_instance_id WHERE instance.dag_id = run.dag_id "
        "AND instance.run_id = run.run_id) AS stored "
        "FROM dag_run AS run WHERE dag_id = ? AND run_id = ?",
        dag_id,
        run.run_id,
    )
    return row["took"].total_seconds(), kilobytes / 1024, int(row["stored"] or 0) / 2**20
