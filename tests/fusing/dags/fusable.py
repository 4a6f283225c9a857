"""Seeded graphs with groups, loops, skips, failures and retries, each with and without fusing.

Every task that succeeds writes down what it gave, so that a step can be compared on any target.
"""

import json
import os
from dataclasses import dataclass
from random import Random

from dagwire import Context, DagDef, DagError, Skip, TaskDef, each, for_each, gather, repeat
from dagwire._planner.dag import plan_dag

RULES = {
    "skips": ["none_failed", "none_failed_min_one_success", "all_done", "none_skipped"],
    "failures": ["all_done"],
    "both": ["none_failed", "none_failed_min_one_success", "all_done", "one_failed", "all_skipped"],
}
"""Where skips and failures meet, Airflow's own order decides, so "both" is only run in memory."""
MISHAPS = {"skips": ["skip"], "failures": ["fail"], "both": ["skip", "fail"]}


@dataclass
class Where:
    file: str = os.devnull


def meet(ctx: Context, file: str, fates: list[str], value: object) -> None:
    fate = fates[max(ctx.map_index, 0) % len(fates)]
    if fate == "skip":
        raise Skip("by chance")
    if fate == "fail" or (fate == "flaky" and ctx.try_number == 1):
        raise RuntimeError("by chance")
    with open(file, "a") as lines:
        lines.write(json.dumps([ctx.task_id, ctx.map_index, value]) + "\n")


def number(ctx: Context, file: str, fates: list[str], base: int, given: list[int | None]) -> int:
    value = base + sum(-1 if one is None else 3 * one for one in given)
    meet(ctx, file, fates, value)
    return value


def numbers(ctx: Context, file: str, fates: list[str], count: int) -> list[int]:
    meet(ctx, file, fates, count)
    return list(range(5, 5 + count))


def is_even(ctx: Context, file: str, fates: list[str], value: int) -> bool:
    meet(ctx, file, fates, value)
    return value % 2 == 0


def item(ctx: Context, file: str, fates: list[str], value: int, factor: int = 1) -> int:
    meet(ctx, file, fates, value * factor)
    return value * factor


def reduce(ctx: Context, file: str, fates: list[str], values: list[int] | None) -> int:
    meet(ctx, file, fates, values)
    return -7 if values is None else sum(n * value for n, value in enumerate(values, 1))


@dataclass
class Place:
    """Where tasks are being added, and what they can read there."""

    group: object
    numbers: list
    lists: list
    in_fused: bool = False
    in_each: bool = False
    in_loop: bool = False

    def inside(self, group, **changes):
        own = {"group": group, "numbers": [*self.numbers], "lists": [*self.lists]}
        return Place(**vars(self) | own | changes)


class Grower:
    """Draws the same graph whether or not it then fuses and batches."""

    def __init__(self, dag_id, seed, kind, fuses):
        self.random, self.kind, self.fuses, self.count = Random(seed), kind, fuses, 0
        self.dag = DagDef(dag_id).config("params", Where)

    def grow(self):
        top = Place(self.dag, [], [])
        while self.count < 8:
            self.move(top, [2, 1, 2, 3, 3, 2, 0.3])
        for result in self.some(top.numbers, 2):
            self.task(top, number, 0, gather([result]), rule=self.rule())
        return self.dag

    def move(self, place, weights):
        moves = [
            self.number,
            self.branch,
            self.mapped,
            self.group,
            self.each,
            self.loop,
            self.setup,
        ]
        self.random.choices(moves, weights)[0](place)

    def fill(self, place):
        nested = not place.in_each
        for _ in range(self.random.randint(1, 2)):
            loops = nested and not place.in_loop
            self.move(place, [6, 2, nested, 0.7, 0.7 * nested, 0.7 * loops, 0.3])

    def task(self, place, function, *inputs, rule=None):
        self.count += 1
        fates = self.random.choices(["ok", "flaky", *MISHAPS[self.kind]], self.odds(), k=3)
        file = self.dag.params.get(lambda where: where.file)
        task = TaskDef(f"t{self.count}", function).inputs(file, fates, *inputs)
        if rule:
            task.config("trigger_rule", rule)
        if {"flaky", "fail"} & {*fates}:
            task.config("retries", 1).config("retry_delay", "PT0S")
        place.group.add_task(task)
        return task

    def odds(self):
        mishaps = len(MISHAPS[self.kind])
        return [30, 1.5, *[2 / mishaps] * mishaps]

    def number(self, place, *needed):
        given = [*needed, *self.some(place.numbers[-4:], 2 - len(needed))]
        rule = self.rule() if given else None
        place.numbers.append(self.task(place, number, self.count, gather(given), rule=rule))
        return place.numbers[-1]

    def branch(self, place):
        if self.kind == "failures":
            return
        flag = self.task(place, is_even, (self.some(place.numbers, 1) or [self.count])[0])
        for wanted in (True, False)[: self.random.randint(1, 2)]:
            self.number(place).when(flag.result.equals(wanted))

    def list(self, place):
        if self.chance(0.2):
            return [1, 2, 3]
        if not place.lists or self.chance(0.6):
            counts = [1, 3, 4] if self.kind == "failures" else [0, 1, 3, 3, 4, 4]
            place.lists.append(self.task(place, numbers, self.random.choice(counts)))
        return place.lists[-1]

    def batching(self, place):
        batch, concurrency = self.random.choice([1, 2, 3, 9]), self.random.choice([1, 1, 3])
        if not self.fuses:
            return {}
        return {"concurrency": concurrency} | ({} if place.in_fused else {"batch": batch})

    def mapped(self, place):
        items, batching = self.list(place), self.batching(place)
        factor = each([1, 2]) if self.chance(0.15) else 2
        over = each(items, **batching) if self.chance(0.8) else each(items)
        self.reduced(place, self.task(place, item, over, factor))

    def reduced(self, place, results):
        place.lists.append(results)
        place.numbers.append(self.task(place, reduce, results, rule=self.rule()))

    def open(self, place):
        self.count += 1
        fused = self.chance(0.75)
        group = place.group.group(f"g{self.count}", fused=fused and self.fuses)
        return group, fused

    def group(self, place):
        group, fused = self.open(place)
        inner = place.inside(group, in_fused=place.in_fused or fused)
        self.number(inner)
        self.fill(inner)
        place.numbers += inner.numbers[len(place.numbers) :][-self.random.choice([1, 1, 2]) :]
        place.lists += inner.lists[len(place.lists) :]

    def each(self, place):
        items = self.list(place)
        (group, fused), batching = self.open(place), self.batching(place)

        def body(group, value):
            inner = place.inside(group, in_fused=place.in_fused or fused, in_each=True)
            self.number(inner, value)
            self.fill(inner)
            return inner.numbers[-1]

        batched = self.chance(0.7) and (fused or place.in_fused)
        self.reduced(place, for_each(group, items, body, **(batching if batched else {})))

    def loop(self, place):
        group, fused = self.open(place)
        start = (self.some(place.numbers, 1) or [1])[0]

        def body(group, value):
            inner = place.inside(group, in_fused=place.in_fused or fused, in_loop=True)
            first = self.task(inner, number, 1, gather([value]))
            inner.numbers.append(first)
            if self.chance(0.5):
                self.fill(inner)
            return self.task(inner, item, inner.numbers[-1])

        def until(value):
            return self.task(place.inside(group), is_even, value)

        ends = {"until": until} if self.kind != "skips" and self.chance(0.5) else {}
        place.numbers.append(repeat(group, start, body, max_iterations=2, **ends))

    def setup(self, place):
        setup = self.task(place, number, 1, []).setup()
        work = self.task(place, number, 2, gather([setup]))
        self.task(place, number, 3, []).teardown().depends_on(setup, work)
        place.numbers.append(work)

    def rule(self):
        return self.random.choice(RULES[self.kind]) if self.chance(0.3) else None

    def some(self, results, most):
        return self.random.sample(results, min(len(results), self.random.randint(0, most)))

    def chance(self, probability):
        return self.random.random() < probability


def graph(seed: int, kind: str, fuses: bool, prefix: str = "fusable") -> DagDef | None:
    """Return the graph, or None if dagwire refuses it."""
    dag = Grower(f"{prefix}_{seed}_{'fused' if fuses else 'plain'}", seed, kind, fuses).grow()
    try:
        plan_dag(dag)
    except DagError:
        return None
    return dag
