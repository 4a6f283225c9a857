"""Fused groups and batches whose steps fail, wait, and are killed. Each call is written down."""

import itertools
import os
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from dagwire import (
    Ask,
    Asset,
    Client,
    Context,
    DagDef,
    Defer,
    Reschedule,
    Skip,
    TaskDef,
    each,
    for_each,
    gather,
    repeat,
    variable,
)

TIMER = "airflow.providers.standard.triggers.temporal.DateTimeTrigger"
CALLS_IN_THIS_PROCESS = itertools.count()


@dataclass
class Where:
    folder: str
    """Holds `calls`, and a file `broken` while some steps are to fail."""


def called(ctx: Context, folder: str) -> None:
    with Path(folder, "calls").open("a") as calls:
        calls.write(f"{ctx.task_id} {ctx.map_index} {os.getpid()} {ctx.try_number}\n")


def numbers(ctx: Context, folder: str, count: int) -> list[int]:
    called(ctx, folder)
    return list(range(count))


def add(ctx: Context, folder: str, value: int, more: int = 1) -> int:
    called(ctx, folder)
    print(f"adding {more} to {value}")
    return value + more


def crawl(ctx: Context, folder: str, value: int, more: int, most: int) -> int:
    """The first two tries hang after `most` calls, so that they cannot end before their kill."""
    hangs = ctx.try_number < 3 and next(CALLS_IN_THIS_PROCESS) >= most
    time.sleep(600 if hangs else 1.6 / most)
    return add(ctx, folder, value, more)


def fragile(ctx: Context, folder: str, value: int) -> int:
    called(ctx, folder)
    if value % 3 == 1 and Path(folder, "broken").exists():
        raise ValueError(f"cannot take {value}")
    return value * 10


def only_even(ctx: Context, folder: str, value: int) -> int:
    if value % 2:
        raise Skip("odd")
    return value


def fallback(ctx: Context, folder: str, value: int | None) -> int:
    called(ctx, folder)
    return -1 if value is None else value


def collect(ctx: Context, folder: str, values: list[int]) -> list[int]:
    return values


def flaky(ctx: Context, folder: str, value: int) -> int:
    called(ctx, folder)
    if ctx.try_number == 1:
        raise ConnectionError("not yet")
    return value + ctx.try_number


def poll(ctx: Context, client: Client, folder: str, value: int) -> int:
    called(ctx, folder)
    if not client.task_state.get("seen", bool, default=False):
        client.task_state.set("seen", True)
        raise Reschedule("PT0S")
    return value


def nap(ctx: Context, folder: str, value: int) -> int:
    called(ctx, folder)
    if ctx.event is None:
        raise Defer(TIMER, {"moment": datetime.now(UTC) + timedelta(seconds=1)})
    return value


def approve(ctx: Context, folder: str, value: int) -> int:
    called(ctx, folder)
    if ctx.answer is None:
        raise Ask(f"Take {value}?")
    return value if ctx.answer == "Approve" else 0


def hang(ctx: Context, folder: str, value: int) -> int:
    called(ctx, folder)
    time.sleep(600 if (value, ctx.try_number) == (1, 1) else 0)
    return value


def awkward(ctx: Context, folder: str, value: int) -> dict[str, float]:
    return {"zebra": 6.02e23, "a\0": value + 0.5}


def describe(ctx: Context, folder: str, values: list[dict[str, float]]) -> str:
    return repr(values)


def dags(prefix: str) -> list[DagDef]:
    made = []

    def dag(name):
        made.append(DagDef(f"{prefix}_{name}").config("params", Where))
        return made[-1]

    def task(group, id, function, *inputs, **options):
        folder = made[-1].params.get(lambda where: where.folder)
        added = TaskDef(id, function).inputs(folder, *inputs)
        for name, value in options.items():
            added.config(name, value)
        group.add_task(added)
        return added

    crashes = {"retries": 4, "retry_delay": "PT0S"}
    d = dag("chain")
    group, value = d.group("work", fused=True), 0
    for position in range(20):
        value = task(group, f"s{position}", crawl, value, position, 8, **crashes)
    task(d, "end", add, value)

    d = dag("batch")
    items = each(task(d, "list", numbers, 300), batch=300, concurrency=2)
    task(d, "end", collect, task(d, "work", crawl, items, 1, 100, **crashes))

    d = dag("failing")
    group = d.group("work", fused=True)
    start = task(d, "start", add, -1)
    first = task(group, "first", add, start, variable(f"{prefix}_more", int, default=1))
    risky = task(group, "risky", fragile, first)
    task(group, "aside", add, first)
    rescued = task(group, "rescue", fallback, risky, trigger_rule="all_done")
    task(d, "end", add, rescued)

    d = dag("failing_items")
    results = task(d, "work", fragile, each(task(d, "list", numbers, 7), batch=4))
    task(d, "end", collect, results)

    d = dag("skipping_items")
    results = task(d, "work", only_even, each([0, 2, 3, 4, 5], batch=2))
    task(d, "strict", collect, results)
    task(d, "end", collect, results, trigger_rule="none_failed_min_one_success")

    d = dag("waiting")
    group = d.group("work", fused=True)
    naps = task(group, "nap", nap, each([10, 20]))
    answer = task(group, "approve", approve, task(group, "poll", poll, 5))
    # A retry that is due within ten seconds keeps the worker. As the last step, this one has used
    # up none of its delay when that is decided.
    first = task(group, "first", add, 0)
    value = task(group, "flaky", flaky, first, retries=1, retry_delay="PT15S")
    task(d, "naps", collect, naps)
    task(d, "end", collect, gather([value, answer]))

    d = dag("timeouts")
    limits = {"execution_timeout": "PT2S", "retries": 1, "retry_delay": "PT0S"}
    task(
        d, "end", collect, task(d, "work", hang, each([0, 1, 2], batch=3, concurrency=2), **limits)
    )

    d = dag("loops")
    for name, fused in (("plain", False), ("fused", True)):
        result = repeat(
            d.group(name, fused=fused),
            0,
            lambda g, value: task(g, "add", add, value, 2),
            until=lambda value: value.equals(6),
            max_iterations=5,
        )
        task(d, f"{name}_end", add, result)
        endless = repeat(
            d.group(f"{name}_endless", fused=fused),
            1,
            lambda g, value: task(g, "add", add, value, 2),
            until=lambda value: value.equals(6),
            max_iterations=2,
        )
        task(d, f"{name}_rescue", fallback, endless, trigger_rule="all_done")

    d = dag("exact")
    results = for_each(
        d.group("work", fused=True),
        task(d, "list", numbers, 3),
        lambda g, value: task(g, "awkward", awkward, value),
        batch=2,
    )
    task(d, "end", describe, results)

    d = dag("outlets")
    group = d.group("work", fused=True)
    for value in (1, 2):
        task(group, f"s{value}", only_even, value, outlets=[Asset(f"{prefix}_asset_{value}")])
    return made
