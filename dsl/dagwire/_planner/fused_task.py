"""One Airflow task with several steps or items, and its edges to the rest of the Dag."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from dagwire._model.inputs import upstream_ids
from dagwire._planner.boundaries import followers_outside, runs_per_item

if TYPE_CHECKING:
    from dagwire._model.expansions import ForEach
    from dagwire._model.plan import DagPlan, TaskPlan
    from dagwire._sites import Site

# Under these rules, a task whose upstreams were all skipped, or have all failed, ends as they did.
_PASS_ON_A_COMMON_STATE = (
    *("one_success", "none_failed_min_one_success"),
    *("all_done_min_one_success", "all_done_setup_success"),
)


def fused_tasks(plan: DagPlan) -> list[FusedTask]:
    """Return a `FusedTask` for each outermost fused group, and each other task with `batch=`."""
    steps: dict[str, list[TaskPlan]] = {}
    for task in plan.tasks.values():
        if task.fused or (task.batch and not task.for_each):
            steps.setdefault(task.fused or task.id, []).append(task)
    return [FusedTask(plan, id, own) for id, own in steps.items()]


class FusedTask:
    """A fused group, or a task that is mapped in batches, which is then its own single step."""

    def __init__(self, plan: DagPlan, id: str, steps: list[TaskPlan]) -> None:
        self._plan, self.id, self.steps = plan, id, steps
        self.ids = [step.id for step in steps]
        self.group = plan.groups[id] if steps[0].fused else None
        self.for_each: ForEach | None = self.group.for_each if self.group else None
        """Set if the group itself is a `for_each`. It then becomes a mapped task."""
        self.batch = steps[0].batch if self.for_each or not self.group else None
        self.per_item = not self.group or runs_per_item(plan, steps[0])
        """Whether Airflow has many instances of it."""
        self.site: Site | None = self.group.site if self.group else steps[0].site
        self.followers = followers_outside(plan, self.ids)
        inside = set(self.ids)
        self.upstream = list({u: None for s in steps for u in s.upstream if u not in inside})
        followed = {id for ids in self.followers.values() for id in ids}
        self.exits = [s.id for s in steps if s.id in followed or s.options.get("outlets")]

    @property
    def label(self) -> str:
        """The words for it in a message."""
        return f"the fused group {self.id!r}" if self.group else f"the batched task {self.id!r}"

    def repeats(self, step: TaskPlan) -> bool:
        """Return whether one instance of this task runs `step` for many items."""
        return bool(self.batch) or (not self.per_item and (step.is_mapped or bool(step.for_each)))

    @property
    def hides_skips(self) -> bool:
        """Whether it can succeed although an exit, or one item of an exit, was skipped."""
        return len(self.exits) > 1 or any(self.repeats(self._plan.tasks[e]) for e in self.exits)

    @cached_property
    def optional_upstream(self) -> list[str]:
        """The upstreams without whose success some step could still run.

        If there are any, Airflow cannot decide for all the steps at once. The task then runs when
        its upstreams are done, however they ended, and applies each step's own trigger rule.
        """
        if not self.group:
            return []
        return [id for id in self.upstream if not self.stops_with([id])]

    def stops_with(self, ids: Collection[str]) -> bool:
        """Return whether every step is skipped, or fails to start, whenever these tasks do."""
        stopped, tasks = set(ids), self._plan.tasks
        for step in self.steps:
            counted, rule = step.upstream, step.trigger_rule
            if rule == "all_done_setup_success":
                counted = tuple(id for id in counted if tasks[id].role == "setup")
            lists = upstream_ids(step.for_each.item) if step.for_each else []
            if (
                step.id in stopped
                or (rule == "all_success" and not stopped.isdisjoint(counted))
                or (rule in _PASS_ON_A_COMMON_STATE and counted and stopped.issuperset(counted))
                or any(id in stopped and not tasks[id].is_mapped for id in lists)
            ):
                stopped.add(step.id)
            else:
                return False
        return True
