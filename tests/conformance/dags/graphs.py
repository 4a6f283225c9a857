"""Mapping, branching, groups, setups, teardowns and alerts."""

import os
import signal
import time
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum
from typing import Literal

from dagwire import Builder, Context, Skip, each, variable, wiring

from . import named
from .graphs_ref import AlertsRef, BranchingRef, GroupsRef, MappingRef, ShrinkingRef, TeardownsRef


class Mode(Enum):
    QUICK = "quick"
    FULL = "full"


@dataclass
class Batch:
    mode: Mode
    sizes: list[int]


@dataclass
class Settings:
    sizes: list[int] = field(default_factory=lambda: [5])
    notify: bool = False


@dataclass
class Ending:
    how: Literal["return", "raise", "kill"] = "return"


@dataclass
class Trouble:
    failing: Literal["nothing", "setup", "work", "teardown"] = "nothing"


class Steps:
    @Builder.Task
    def clock(self) -> int:
        return time.time_ns()

    @Builder.Task
    def same(self, number: int) -> int:
        return number

    @Builder.Task
    def listed(self, numbers: list[int]) -> list[int]:
        return numbers

    @Builder.Task
    def batch(self) -> Batch:
        return Batch(Mode.FULL, [7])


@Builder.Dag(id=named("mapping"), params=Settings)
class Mapping(Steps):
    @Builder.Task
    def odd_or_none(self, number: int) -> int | None:
        return number if number % 2 else None

    @Builder.Task
    def describe(self, ctx: Context, number: int | None, letter: str = "") -> str:
        return f"{ctx.map_index}:{number}{letter}"

    @Builder.Task
    def reduce(self, numbers: list[int | None]) -> str:
        return repr(numbers)

    @Builder.Task(retries=1, retry_delay=timedelta(0))
    def flaky(self, ctx: Context, number: int) -> int:
        if number == 2 and ctx.try_number == 1:
            raise ConnectionError("once")
        return ctx.try_number

    @Builder.Task
    def picky(self, verdict: str) -> int:
        if verdict == "skip":
            raise Skip("not this one")
        return int(verdict)

    @wiring
    def flow(f: MappingRef) -> None:
        three = f.override(id="three").expand.odd_or_none(each(f.listed([1, 2, 3])))
        f.reduce(three)
        f.override(id="chained").expand.describe(each(three), letter="!")

        one = f.override(id="one").expand.same(each(f.params.get(lambda p: p.sizes)))
        f.override(id="reduce_one").listed(one)

        none = f.override(id="none").expand.same(each(f.override(id="empty").listed([])))
        f.override(id="reduce_none").listed(none)

        f.override(id="part").expand.same(each(f.batch().get(lambda b: b.sizes)))
        f.override(id="crossed").expand.describe(each([1, 2]), each(["a", "b"]))
        f.expand.flaky(each([1, 2]))
        for name, verdict in (("skips", "skip"), ("fails", "nonsense")):
            mapped = f.override(id=name).expand.picky(each(["1", verdict]))
            f.override(id=f"reduce_{name}").listed(mapped)


@Builder.Dag(id=named("shrinking"))
class Shrinking(Steps):
    @wiring
    def flow(f: ShrinkingRef) -> None:
        f.expand.same(each(f.listed(variable(named("sizes"), list[int], default=[1, 2]))))


@Builder.Dag(id=named("branching"), params=Settings)
class Branching(Steps):
    @Builder.Task
    def refuse(self) -> bool:
        return False

    @Builder.Task(trigger_rule="none_failed_min_one_success")
    def join(self, quick: int | None, full: int | None) -> str:
        return repr((quick, full))

    @wiring
    def flow(f: BranchingRef) -> None:
        mode = f.batch().get(lambda b: b.mode)
        quick = f.when(mode.equals(Mode.QUICK)).override(id="quick").same(1)
        full = f.when(mode.equals(Mode.FULL)).override(id="full").same(2)
        f.join(quick, full)
        f.override(id="below_quick").same(quick)

        no = f.refuse()
        f.when(no).override(id="refused").clock()
        f.when(no).override(id="refused_mapped").expand.same(each([1]))
        f.when(no).override(id="refused_any_rule", trigger_rule="all_done").clock()
        f.after(no).override(id="beside").same(3)

        f.when(f.params.get(lambda p: p.notify)).override(id="by_param").same(4)
        f.when(variable(named("switch"), bool)).override(id="by_variable").same(5)


@Builder.Dag(id=named("groups"))
class Groups(Steps):
    @wiring
    def flow(f: GroupsRef) -> None:
        outer = f.after(f.override(id="first").clock(), label="then").group("outer")
        outer.after(outer.clock()).group("inner").clock()
        f.after(outer).override(id="last").clock()


@Builder.Dag(id=named("teardowns"), params=Trouble)
class Teardowns(Steps):
    @Builder.Task
    def part(self, name: str, failing: str) -> str:
        if name == failing:
            raise RuntimeError(f"{name} fails on purpose")
        return name

    @Builder.Task
    def delete(self, made: str, failing: str) -> str:
        return f"{self.part('teardown', failing)} of {made}"

    @wiring
    def flow(f: TeardownsRef) -> None:
        failing = f.params.get(lambda p: p.failing)
        made = f.setup.override(id="create").part("setup", failing)
        work = f.after(made).override(id="work").part("work", failing)
        f.after(work).teardown.delete(made, failing)


@Builder.Dag(id=named("alerts"), params=Ending)
class Alerts(Steps):
    @Builder.Task
    def work(self, ending: Ending) -> int:
        if ending.how == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if ending.how == "raise":
            raise RuntimeError("broken on purpose")
        return 1

    @Builder.Task
    def page(self) -> str:
        return "paged"

    @wiring
    def flow(f: AlertsRef) -> None:
        f.on_failure.page()
        f.same(f.work(f.params))
