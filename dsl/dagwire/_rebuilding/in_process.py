"""Refuses a changing Dag in `Bundle`, `to_dag` and `testing.run`.

They make no trial while dagwire itself is importing the project: a command makes its own trials,
and a bundle's worker makes none.
"""

from __future__ import annotations

import sys
from functools import cache
from importlib.util import find_spec
from itertools import dropwhile

from dagwire._model.defs import DagDef
from dagwire._model.plan import DagPlan
from dagwire._problems import Problem, report
from dagwire._rebuilding.callers import stack
from dagwire._rebuilding.seen_plans import give_to_trial
from dagwire._sites import is_our_frame


def refuse_changing(
    dag: type | DagDef, plan: DagPlan, *, will_run: bool = False, remember: bool = False
) -> None:
    """Report the parts of a Dag that would be different in another build.

    Args:
        will_run: The caller goes on to run tasks, which a trial must never do.
        remember: Record on disk that this Dag passed, and make no trial while it stays the same.
    """
    if give_to_trial(plan, will_run=will_run):
        return
    if is_inside_dagwire() or _is_in_a_bundle():
        return
    if find_spec("time_machine") is None:
        message = f"dagwire needs time-machine to check that Dag {plan.id!r} is the same each time"
        fix = "install dagwire with its dependencies, or `pip install time-machine`"
        report(Problem(message, plan.site, fix=fix))
        return
    # Not at the top: it is slow to import, and a worker makes no trial.
    from dagwire._rebuilding.reimporting import report_changes

    report_changes(dag, plan, remember=remember)


def is_inside_dagwire() -> bool:
    """Return whether the user's code that called us was itself imported or called by dagwire."""
    return any(map(is_our_frame, dropwhile(is_our_frame, stack(sys._getframe()))))


@cache
def _is_in_a_bundle() -> bool:
    """Return whether this dagwire is a bundle's runtime, whose Dags `pack` has checked."""
    return find_spec("dagwire_codegen") is None
