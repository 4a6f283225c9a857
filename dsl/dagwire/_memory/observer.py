"""The hooks with which a command watches a run in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._execution.services import Outcome
    from dagwire._execution.signals import Ask
    from dagwire._memory.results import TaskResult
    from dagwire._model.plan import TaskPlan


class Observer:
    """Is told of each attempt and each task of a run. Its methods do nothing by default."""

    def started(self, task: TaskPlan, map_index: int, try_number: int) -> None:
        """Handle an attempt that is about to run."""

    def attempted(self, task: TaskPlan, map_index: int, outcome: Outcome) -> None:
        """Handle an attempt that has ended. There may be another."""

    def finished(self, task: TaskPlan, result: TaskResult) -> None:
        """Handle a task that has its final state, whether or not it ran."""

    def answer(self, task: TaskPlan, ask: Ask) -> str | None:
        """Return the option that a person chose, or None if there is nobody to ask."""
        return None
