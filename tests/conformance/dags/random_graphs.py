"""Seeded graphs that mix trigger rules, skips, failures, mapping, branching and teardowns."""

from collections.abc import Callable
from random import Random
from typing import Any

from dagwire import Builder, Bundle, Context, DagDef, DagError, Ref, Skip, each, gather, wiring
from dagwire._problems import collecting

from . import named
from .random_graphs_ref import RandomGraphRef
from .seeds import SEEDS

WAITING_RULES = [
    "all_done",
    "all_done_min_one_success",
    "all_done_setup_success",
    "all_failed",
    "all_skipped",
    "none_failed",
    "none_failed_min_one_success",
    "none_skipped",
]
# The task that decides a `when` is an upstream that succeeds, which defeats the other rules.
GUARDED_RULES = ["all_done", "all_done_setup_success", "none_failed", "none_skipped"]
# These may start a task while an upstream still runs, so what it would read depends on timing.
EAGER_RULES = ["always", "one_done", "one_failed", "one_success"]
REFUSED_SHAPES = ["has trigger_rule=", "is in a cycle"]


def meet(fate: str) -> None:
    if fate == "skip":
        raise Skip("by chance")
    if fate == "fail":
        raise RuntimeError("by chance")


class Chances:
    @Builder.Task
    def number(self, fate: str, base: int, inputs: list[int | None]) -> int:
        meet(fate)
        return base + sum(-1 if value is None else 3 * value for value in inputs)

    @Builder.Task
    def numbers(self, fate: str, count: int) -> list[int]:
        meet(fate)
        return list(range(5, 5 + count))

    @Builder.Task
    def flag(self, fate: str, value: bool) -> bool:
        meet(fate)
        return value

    @Builder.Task
    def item(self, ctx: Context, fates: list[str], value: int, factor: int = 1) -> int:
        meet(fates[ctx.map_index % len(fates)])
        return value * factor

    @Builder.Task
    def reduce(self, fate: str, values: list[int] | None) -> int:
        meet(fate)
        return -7 if values is None else sum(n * value for n, value in enumerate(values, 1))


@Builder.Dag
class RandomGraph(Chances):
    @wiring
    def flow(f: RandomGraphRef, seed: int) -> None:
        Grower(f, seed).grow()


class Grower:
    """Adds tasks one by one, in nearly every combination that dagwire accepts."""

    def __init__(self, f: RandomGraphRef, seed: int) -> None:
        self.f, self.random, self.count = f, Random(seed), 0
        self.everything: list[Ref[Any]] = []
        self.numbers: list[Ref[int]] = []
        self.flags: list[Ref[bool]] = []
        self.lists: list[Ref[list[int]]] = []
        self.mapped_lists: list[Ref[list[int]]] = []

    def grow(self) -> None:
        size = self.random.randint(6, 11)
        while self.count < size:
            self.random.choices([self.move, self.group, self.empty_group], [8, 1, 1])[0]()
        if self.chance(0.3):
            self.named(self.f.on_failure, "alert").number("ok", 0, [])

    def move(self) -> None:
        moves: list[Callable[[], None]] = [self.number, self.branch, self.mapped, self.resource]
        self.random.choices(moves, [4, 2, 2, 1])[0]()

    def group(self) -> None:
        """It is ordered and perhaps guarded as a whole, and a task follows it."""
        outside = self.f
        entry = outside.when(self.condition()) if self.chance(0.4) else outside
        self.f = entry.after(*self.some(self.everything, 1)).group(f"g{self.count}")
        self.number(self.f, WAITING_RULES if entry is outside else GUARDED_RULES)
        if entry is outside:  # A guard would be refused on some of the moves' tasks.
            self.move()
        group, self.f = self.f, outside
        self.number(outside.after(group))

    def empty_group(self) -> None:
        """One group with no tasks, or one inside another, and a task that follows either."""
        groups = [self.f]
        for _ in range(self.random.choice([1, 1, 2])):
            entry = groups[-1].when(self.condition()) if self.chance(0.5) else groups[-1]
            groups.append(entry.after(*self.some(self.everything, 1)).group(f"e{self.count}"))
        self.number(self.f.after(self.random.choice(groups[1:])))

    def number(self, f: RandomGraphRef | None = None, rules: list[str] = WAITING_RULES) -> None:
        rule = self.rule(rules if f else rules + EAGER_RULES)
        inputs = [] if rule in EAGER_RULES else self.some(self.numbers, 2)
        task = self.ordered(f or self.f, "number", rule)
        self.keep(task.number(self.fate(), self.count, gather([*inputs])), self.numbers)

    def branch(self) -> None:
        self.number(self.f.when(self.condition()), GUARDED_RULES)

    def condition(self) -> Ref[bool]:
        if not self.flags or self.chance(0.6):
            task = self.ordered(self.f, "flag", self.rule(WAITING_RULES))
            self.keep(task.flag(self.fate(), self.chance(0.5)), self.flags)
        return self.random.choice(self.flags).equals(self.chance(0.5))

    def mapped(self) -> None:
        if not self.lists or self.chance(0.4):
            task = self.ordered(self.f, "list", self.rule(WAITING_RULES))
            self.keep(task.numbers(self.fate(), self.random.choice([0, 1, 2, 2])), self.lists)
        f = self.f.when(self.condition()) if self.chance(0.15) else self.f
        fates = [self.fate(), self.fate()]
        if self.chance(0.5):
            rule = self.rule(WAITING_RULES if f is self.f else GUARDED_RULES)
            after_mapped = self.mapped_lists and self.chance(0.7)
            over = each(self.random.choice(self.mapped_lists) if after_mapped else [1, 2])
            results = self.ordered(f, "map", rule).expand.item(fates, over)
        else:
            factor = each([1, 2]) if self.chance(0.15) else 2
            gathered = gather([4, *self.some(self.numbers, 1)])
            over = each(gathered if self.chance(0.2) else self.random.choice(self.lists))
            results = self.ordered(f, "map").expand.item(fates, over, factor)
        self.keep(results, self.lists)
        self.mapped_lists.append(results)
        if self.chance(0.7):
            task = self.ordered(self.f, "reduce", self.rule(WAITING_RULES))
            self.keep(task.reduce(self.fate(), results), self.numbers)

    def resource(self) -> None:
        """A setup, the work under it, perhaps a second setup, and usually a teardown."""
        setups: list[Ref[Any]] = [
            self.ordered(self.f.setup, "setup").number(self.fate(), 1, [])
            for _ in range(self.random.choice([1, 1, 2]))
        ]
        given = gather([setups[0]])
        if self.chance(0.35):
            items = each(self.random.choice([[1, 2], [], *self.lists]))
            task = self.ordered(self.f.setup, "setup")
            setups.append(task.expand.item([self.fate(), self.fate()], items))
        work = self.ordered(self.f.after(*setups), "work").number(self.fate(), 2, [])
        self.keep(work, self.numbers)
        if self.chance(0.6):
            self.number(self.f.after(work))
        if self.chance(0.8):
            last = [self.numbers[-1]] if self.chance(0.7) else []
            task = self.named(self.f.after(*last, *setups).teardown, "teardown")
            if self.chance(0.15):
                task.expand.item([self.fate(), self.fate()], each([1, 2]))
            elif self.chance(0.3):
                self.keep(task.number(self.fate(), 3, given), self.numbers)
            else:
                task.number(self.fate(), 3, given)

    def ordered(self, f: RandomGraphRef, kind: str, rule: Any = None) -> RandomGraphRef:
        if earlier := self.some(self.everything, 2 if rule else 1, least=1 if rule else 0):
            f = f.after(*earlier)
        return self.named(f.override(trigger_rule=rule) if rule else f, kind)

    def named(self, f: RandomGraphRef, kind: str) -> RandomGraphRef:
        self.count += 1
        return f.override(id=f"t{self.count:02}_{kind}")

    def keep(self, result: Ref[Any], kind: list[Any]) -> None:
        kind.append(result)
        self.everything.append(result)

    def rule(self, rules: list[str]) -> str | None:
        return self.random.choice(rules) if self.chance(0.55) else None

    def fate(self) -> str:
        return self.random.choices(["ok", "skip", "fail"], [8, 1, 1])[0]

    def some(self, results: list[Any], most: int, least: int = 0) -> list[Any]:
        return self.random.sample(results, min(len(results), self.random.randint(least, most)))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability


def random_graph(seed: int) -> DagDef:
    """Draw graphs until dagwire accepts one: chance also makes the shapes that it refuses."""
    for draw in range(20):
        with collecting() as problems:
            dag = RandomGraphRef.build(seed + draw * 10**6, id=named(f"random_{seed}"))
        if not problems:
            return dag
        if not all(any(text in p.message for text in REFUSED_SHAPES) for p in problems):
            raise DagError(problems)
    raise AssertionError(f"seed {seed} gives only graphs that are refused")


bundle = Bundle(*map(random_graph, SEEDS))
