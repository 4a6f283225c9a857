"""Collects the Dags that the user's code passes to dagwire while a trial imports it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dagwire._model.plan import DagPlan

_collections: list[list[DagPlan]] = []


class _TrialOver(BaseException):
    """Ends a trial's import before it would run tasks."""


@contextmanager
def collecting_plans() -> Iterator[list[DagPlan]]:
    """Collect the plans that dagwire is given in this block. The block ends if one is to run."""
    _collections.append([])
    try:
        with suppress(_TrialOver):
            yield _collections[-1]
    finally:
        _collections.pop()


def give_to_trial(plan: DagPlan, *, will_run: bool) -> bool:
    """Give the plan to the trial that this process is making. Returns False if there is none."""
    if not _collections:
        return False
    _collections[-1].append(plan)
    if will_run:
        raise _TrialOver
    return True
