"""`for_each` and `repeat`: as they were written, and as the plan holds them once checked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct

from dagwire._model.inputs import GroupItem, Input

if TYPE_CHECKING:
    from dagwire._model.defs import TaskDef
    from dagwire._sites import CallSite


GATE_NAME = "__loop_gate"
GATE_TYPE = "LoopGateOperator"
"""Airflow starts a loop's next pass only when a task of this type succeeds."""


class ForEach(Struct, frozen=True):
    """A mapped task group: each of its tasks has one instance for every item."""

    group: str
    name: str
    """What the body calls its item."""
    item: GroupItem
    members: frozenset[str]
    """The ids of its tasks, at any depth."""


class Loop(Struct, frozen=True):
    """A task loop: its tasks run once in every pass, and the gate ends each pass."""

    group: str
    gate: str
    max_iterations: int


class Gate(Struct, frozen=True):
    """Marks the task that ends each pass of a loop. With no `until`, every pass runs."""

    until: Input | None


@dataclass(eq=False, kw_only=True)
class ExpansionDef:
    """What `for_each` and `repeat` have in common. Most is set when the body has returned."""

    site: CallSite
    returned: object = None
    """What the body returned."""
    last_task: TaskDef | None = None
    """The task that gives the group's result: the one that the body returned, or an added one."""
    size: int | None = None
    """How many tasks the group had when the body ended."""


@dataclass(eq=False, kw_only=True)
class ForEachDef(ExpansionDef):
    """The arguments of `for_each`. `name` is what the body calls its item."""

    items: object
    name: str
    batch: int | None
    concurrency: int


@dataclass(eq=False, kw_only=True)
class RepeatDef(ExpansionDef):
    """The arguments of `repeat`."""

    start: object
    max_iterations: int
    until: object = None
    """What the `until` function returned, if there is one."""
