"""What one Airflow task needs in order to run a fused group's steps, or a batch of items."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from dagwire._model.inputs import Constant, GroupItem, Input, Result

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan

SKIPPED_STEPS_KEY = "dagwire_skipped_steps"
"""The XCom that lists the exits that were skipped, where the task's own state does not tell."""

OWN_ITEMS = Result("", mapped=True)
"""In a step's inputs: the list of which this task instance holds some items."""


def batch_key(index: int) -> str:
    """Return the key of the XCom that holds the items of one batch."""
    return f"dagwire_batch_{index}"


class OutsideUpstream(NamedTuple):
    """Says how to learn the state of an upstream that is outside the fused task."""

    task_id: str
    """The Airflow task that it is, or is a step of."""
    same_item: bool
    skipped_steps: Result | None


class OutsideBranch(NamedTuple):
    """A `when` that is decided outside, and that guards only some of the steps."""

    decider: str
    condition: Input
    steps: tuple[str, ...]


class Fusion(Struct, kw_only=True):
    """The steps of one fused or batched Airflow task, and how they meet the rest of the Dag."""

    dag: DagPlan
    """Holds the steps. Their inputs from outside name Airflow's tasks, and their edges do not."""
    steps: list[str]
    last: list[str]
    """The steps that something outside waits for, and the work that nothing waits for."""
    exits: list[str]
    """The steps whose success is seen outside. The task is skipped if none of them succeeds."""
    results: dict[str, str] = {}
    """The XCom key of each step whose result is stored."""
    strict_followers: dict[str, list[str]] = {}
    """Each Airflow task that must be skipped if one of these steps is, though this task is not."""
    upstreams: dict[str, OutsideUpstream] = {}
    """Empty if the task runs only when every upstream has succeeded."""
    branches: list[OutsideBranch] = []
    items: GroupItem | Result | Constant | None = None
    """This instance's one item; or, for a batch, the list that the batches are cut from."""
    hides_skips: bool = False
    """Whether the task can succeed although an exit, or one item of an exit, was skipped."""
    can_skip: bool = False
    keeper: str | None = None
    """The nearest task before this one that has a single instance, to leave a journal with."""
