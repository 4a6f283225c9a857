"""The one scheduler: which instances of which tasks run, and in what order.

A run in memory uses it for a whole Dag, and a fused task on Airflow for its own steps.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from dagwire._execution.cancellation import wake_up_signal
from dagwire._memory.results import TaskResult
from dagwire._memory.threads import map_on_threads
from dagwire._memory.trigger_rules import WAITING, States, TriggerRules
from dagwire._model.inputs import GroupItem, Item, Result

if TYPE_CHECKING:
    from dagwire._execution.inputs import Resolver
    from dagwire._execution.services import Outcome
    from dagwire._memory.real_operators import RealOperators
    from dagwire._model.expansions import Loop
    from dagwire._model.plan import DagPlan, GroupPlan, TaskPlan

MAX_INSTANCES = 1_000_000


class Scheduler(ABC):
    """Runs tasks one at a time, upstreams first. A subclass says how one instance runs."""

    def __init__(self, plan: DagPlan) -> None:
        self.plan = plan
        self.results: dict[str, TaskResult] = {}
        self.loop_pass = 0
        self.operators: RealOperators | None = None
        """The operators that are really executed, if there are any."""
        self.instance_count = 0
        """How many instances the mapped task that is running has."""
        self.memo: dict[int, Any] = {}
        """Work that the instances of a task share."""
        self._states: dict[str, States] = {}
        self._item_states: dict[str, list[str]] = {}
        """For each task of a `for_each` that has instances, their states in order."""
        self._branched_away: set[tuple[str, int]] = set()
        """Each task that a `when` has skipped, with its item's index, or -1 for every instance."""
        self._loop_goes_on = False
        self._trigger_rules = TriggerRules(plan)

    @abstractmethod
    def _run_instance(self, task: TaskPlan, map_index: int) -> TaskResult:
        """Run one instance, and pass its last outcome to `_follow`. May be called on a thread."""

    @abstractmethod
    def _resolver(self, task: TaskPlan) -> Resolver:
        """Return a resolver that can count the lists that `task` is mapped over."""

    @abstractmethod
    def _task_ended(self, task: TaskPlan, result: TaskResult) -> None:
        """Record a task's state. In a loop, this is called in every pass."""

    @abstractmethod
    def _forget_results(self, task_ids: Sequence[str]) -> None:
        """Drop what these tasks stored in the pass that has ended, apart from the loop's state."""

    def _follow(self, outcome: Outcome, map_index: int) -> None:
        """Act on what an instance has decided: which tasks to skip, and whether its loop ends."""
        self._branched_away.update((id, -1) for id in outcome.skipped)
        self._branched_away.update((id, map_index) for id in outcome.skipped_for_item)
        if outcome.stops_loop is not None:
            self._loop_goes_on = not outcome.stops_loop

    def run_tasks(self, ids: Sequence[str], inside: str | None = None) -> None:
        """Run these tasks of the group `inside`. The plan keeps each loop's tasks together."""
        tasks, blocks = self.plan.tasks, dict[str | None, "GroupPlan | None"]()
        for group_id in {tasks[id].group for id in ids}:
            blocks[group_id] = self._outermost_block(group_id, inside)
        # Airflow starts an `always` task at once, without its upstreams' results.
        early = {
            id for id in ids if tasks[id].trigger_rule == "always" and not blocks[tasks[id].group]
        }
        ordered = sorted(ids, key=lambda id: id not in early)
        for block, members in groupby(ordered, lambda id: blocks[tasks[id].group]):
            if block:
                self._run_block(block, list(members))
                continue
            for id in members:
                self._record(tasks[id], self._run_task(tasks[id]))

    def _outermost_block(self, group_id: str | None, inside: str | None) -> GroupPlan | None:
        found = None
        while group_id is not None and group_id != inside:
            group = self.plan.groups[group_id]
            found = group if group.loop or group.fused else found
            group_id = group.parent
        return found

    def _run_block(self, group: GroupPlan, ids: list[str]) -> None:
        if group.loop:
            self._run_loop(group.loop, ids)
        else:
            self.run_tasks(ids, group.id)

    def _run_loop(self, loop: Loop, ids: list[str]) -> None:
        passes: dict[str, list[TaskResult]] = {id: [] for id in ids}
        skipped_from_outside = self._branched_away
        self._loop_goes_on = True
        while self._loop_goes_on:
            self._loop_goes_on, self._branched_away = False, set(skipped_from_outside)
            self.loop_pass += 1
            self.memo.clear()
            self._forget_results(ids)
            for id in ids:
                self._states.pop(id, None)
                self._item_states.pop(id, None)
            self.run_tasks(ids, loop.group)
            for id in ids:
                passes[id].append(self.results[id])
        self.loop_pass = 0
        for id in ids:
            self.results[id].passes = passes[id]

    def _record(self, task: TaskPlan, result: TaskResult) -> None:
        states = [each.state for each in result.instances or [result]]
        self.results[task.id], self._states[task.id] = result, States(states)
        if task.for_each and result.instances:
            self._item_states[task.id] = states
        self._trigger_rules.ended(task.id, self._states[task.id])
        self._task_ended(task, result)

    def _run_task(self, task: TaskPlan) -> TaskResult:
        if (task.id, -1) in self._branched_away:
            return TaskResult(task, "skipped")
        verdict = None if task.for_each else self._trigger_rules.verdict(task.id, self._states.get)
        lists = _lists(task)
        if verdict := verdict or next(filter(None, map(self._verdict_of_list, lists)), None):
            return TaskResult(task, verdict)
        if not lists:
            return self._run_instance(task, -1)
        count = self.operators.count(task) if self.operators else None
        indexes = self._indexes(task) if count is None else range(count)
        self.instance_count = len(indexes)
        if len(indexes) > MAX_INSTANCES:
            result = TaskResult(task, "failed")
            message = f"{len(indexes):,} items are over the limit of {MAX_INSTANCES:,}"
            result.error = ValueError(f"{message}; make each item a larger piece of the work")
            return result
        verdict_of = self._item_verdicts(task, indexes.start)

        def run(index: int) -> TaskResult:
            verdict = verdict_of(index)
            return TaskResult(task, verdict) if verdict else self._run_instance(task, index)

        with wake_up_signal():
            instances = map_on_threads(run, indexes, task.concurrency)
        return TaskResult.of_instances(task, instances, verdict_of(-1) if not instances else None)

    def _indexes(self, task: TaskPlan) -> range:
        """Return the `map_index` of each instance."""
        return range(math.prod(map(self._resolver(task).count, _lists(task))))

    def _verdict_of_list(self, item: Item | GroupItem) -> str | None:
        """Return the state that a task gets in place of running, if its list is missing.

        Whatever its rule, it ends as the task of its list did. A mapped task that has instances
        always gives a list: the results of those that succeeded.
        """
        id = item.source.task_id if isinstance(item.source, Result) else ""
        states = self._states.get(id)
        if states and states[WAITING]:
            return WAITING
        if not states or states["success"] or (id in self.results and self.results[id].instances):
            return None
        return "skipped" if states.keys() == {"skipped"} else "upstream_failed"

    def _item_verdicts(self, task: TaskPlan, first: int) -> Callable[[int], str | None]:
        """Return a function that gives an instance's state in place of running, or None."""
        if task.for_each is None:
            return lambda index: "skipped" if (task.id, index) in self._branched_away else None
        members = task.for_each.members
        columns = {
            id: self._item_states[id]
            for id in self._trigger_rules.watched_by(task.id)
            if id in members and id in self._item_states
        }
        known: dict[tuple[str, ...], str | None] = {}

        def verdict_of(index: int) -> str | None:
            if (task.id, index) in self._branched_away:
                return "skipped"
            row = tuple([states[index - first] for states in columns.values()])
            if row not in known:
                own = {id: States([state]) for id, state in zip(columns, row, strict=True)}
                known[row] = self._trigger_rules.verdict(
                    task.id, lambda id: own.get(id, self._states.get(id))
                )
            return known[row]

        return verdict_of


def _lists(task: TaskPlan) -> list[Item | GroupItem]:
    """Return the lists whose items give the task its instances."""
    return [task.for_each.item] if task.for_each else [*task.items.values()]
