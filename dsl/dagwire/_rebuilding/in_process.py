"""Refuses a changing Dag in `Bundle`, `to_dag` and `testing.run`.

They make no trial while dagwire itself is importing the project: a command makes its own trials,
and a bundle's worker makes none.
"""

from __future__ import annotations

import os
import sys
from functools import cache
from importlib.util import find_spec
from itertools import dropwhile

from dagwire._model.defs import DagDef
from dagwire._model.plan import DagPlan
from dagwire._rebuilding.callers import stack
from dagwire._rebuilding.handover import hand_over
from dagwire._sites import is_our_frame


def refuse_changing(
    dag: type | DagDef, plan: DagPlan, *, will_run: bool = False, remember: bool = False
) -> None:
    """Report the parts of a Dag that would be different in another build.

    Args:
        will_run: The caller goes on to run tasks, which a trial must never do.
        remember: Note on disk that this Dag passed, and make no trial while it stays the same.
    """
    if hand_over(plan, will_run=will_run):
        return
    if not is_inside_dagwire() and _can_make_trials():
        # This needs time-machine, which a bundle does not carry.
        from dagwire._rebuilding.reimporting import report_changes

        report_changes(dag, plan, remember=remember)


def is_inside_dagwire() -> bool:
    """Whether the user's code that called us was itself imported or called by dagwire."""
    return any(map(is_our_frame, dropwhile(is_our_frame, stack(sys._getframe()))))


@cache
def _can_make_trials() -> bool:
    return hasattr(os, "fork") and find_spec("time_machine") is not None
