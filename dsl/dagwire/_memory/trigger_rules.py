"""Applies Airflow's trigger rules: whether a task runs, once its upstreams have ended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from dagwire._planner.order import reachable

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan

States = Counter[str]
StatesOf = Callable[[str], States | None]
"""Counts the instances of a task that has ended, by state."""
WAITING = "waiting"
"""The state of a fused task's step that will go on later, and of every step after it."""


def _broken(states: States) -> int:
    return states["failed"] + states["upstream_failed"]


def _all_success(states: States) -> str | None:
    return "upstream_failed" if _broken(states) else "skipped" if states["skipped"] else None


def _one_success(states: States) -> str | None:
    return None if states["success"] else _all_success(states)


def _none_failed(states: States) -> str | None:
    return "upstream_failed" if _broken(states) else None


def _skipped_if(condition: object) -> str | None:
    return "skipped" if condition else None


# Each rule returns None if the task runs, and otherwise the state that it gets.
RULES: dict[str, Callable[[States], str | None]] = {
    "all_success": _all_success,
    "all_failed": lambda s: _skipped_if(s["success"] or s["skipped"]),
    "all_done": lambda s: None,
    "all_done_min_one_success": lambda s: _skipped_if(s["skipped"]) or _one_success(s),
    "all_skipped": lambda s: _skipped_if(s["success"] or _broken(s)),
    "one_success": _one_success,
    "one_failed": lambda s: _skipped_if(not _broken(s)),
    "one_done": lambda s: _skipped_if(not (s["success"] or s["failed"])),
    "none_failed": _none_failed,
    "none_failed_min_one_success": lambda s: _none_failed(s) or _one_success(s),
    "none_skipped": lambda s: _skipped_if(s["skipped"]),
    "always": lambda s: None,
    "all_done_setup_success": _one_success,  # This rule is given only the setups' states.
}


class TriggerRules:
    """Applies trigger rules, and the rule that work needs the setups above it."""

    def __init__(self, plan: DagPlan) -> None:
        self._plan = plan
        self._place = {id: index for index, id in enumerate(plan.tasks)}
        self._upstream = {id: task.upstream for id, task in plan.tasks.items()}
        self._unmet_setups: dict[str, States] = {}
        self._spread: set[tuple[str, ...]] = set()
        """Tasks, and all below them, that already know of a setup in these states."""
        self._changing_setups: dict[str, dict[str, None]] = {}
        """By task: the setups above it whose state depends on the item or the pass."""

    def ended(self, task_id: str, states: States) -> None:
        """Record a task's states.

        A setup that did not succeed stops the work up to its teardowns.
        """
        plan = self._plan
        setup = plan.tasks[task_id]
        if setup.role != "setup" or _all_success(states) is None:
            return
        changing = bool(setup.for_each or setup.loop)
        teardowns = [id for id in plan.downstream[task_id] if plan.tasks[id].is_teardown]
        last = max((self._place[id] for id in teardowns), default=len(plan.tasks))

        def may_change(id: str) -> bool:
            return self._place[id] <= last and (
                changing or bool(teardowns) or (id, *states) not in self._spread
            )

        scope = reachable([task_id], plan.downstream, may_change)
        if teardowns:
            scope = reachable(teardowns, self._upstream, scope.__contains__)
        elif not changing:
            self._spread.update((id, *states) for id in scope)
        for id in scope - {task_id}:
            if changing:
                self._changing_setups.setdefault(id, {})[task_id] = None
            else:
                self._unmet_setups.setdefault(id, States()).update(states)

    def watched_by(self, task_id: str) -> list[str]:
        """Return the tasks whose states `verdict` reads."""
        return [*self._upstream[task_id], *self._changing_setups.get(task_id, ())]

    def verdict(self, task_id: str, states: StatesOf) -> str | None:
        """Return None if the task runs, and otherwise the state that it gets."""
        tasks = self._plan.tasks
        task = tasks[task_id]
        rule, counted = task.trigger_rule, task.upstream
        if rule == "always" or not counted:
            return None
        if _total(counted, states)[WAITING]:
            return WAITING
        if not task.is_teardown:  # Work needs the setups above it, whatever its own rule.
            setups = _total(self._changing_setups.get(task_id, ()), states)
            if blocked := _all_success(setups + self._unmet_setups.get(task_id, States())):
                return blocked
        if rule == "all_done_setup_success":
            counted = tuple(id for id in counted if tasks[id].role == "setup")
        return RULES[rule](_total(counted, states)) if counted else None


def _total(ids: Iterable[str], states: StatesOf) -> States:
    total = States()
    for id in ids:
        total.update(states(id))
    return total


def run_state(plan: DagPlan, states: Mapping[str, States]) -> str:
    """Return the state of the run. As in Airflow, the last tasks that are not teardowns decide."""
    followers = {id: [f for f in plan.downstream[id] if f in states] for id in states}
    last = [
        id
        for id in states
        if not plan.tasks[id].is_teardown and all(plan.tasks[f].is_teardown for f in followers[id])
    ]
    last = last or [id for id in states if not followers[id]]
    return "failed" if _broken(_total(last, states.get)) else "success"
