"""The part of a plan that makes a group's tasks run many times: for each item, or in passes."""

from __future__ import annotations

from msgspec import Struct

from dagwire._model.inputs import GroupItem, Input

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
