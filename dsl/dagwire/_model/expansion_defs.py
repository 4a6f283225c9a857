"""A `for_each` or a `repeat` as it was written, before the planner checks it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._model.defs import TaskDef
    from dagwire._sites import CallSite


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
