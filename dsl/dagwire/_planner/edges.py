"""Edges that carry no data: `after`, `when`, groups and alerts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from dagwire._model import refs
from dagwire._model.defs import After, GroupDef, Node, TaskDef, groups_around
from dagwire._model.inputs import Constant, Input, Result, Variable, leaves, upstream_ids
from dagwire._model.plan import Branch, Link, TaskPlan
from dagwire._planner.added_tasks import DECIDE
from dagwire._planner.after_targets import AfterTargets
from dagwire._planner.arguments import InputPlanner
from dagwire._planner.draft import Draft
from dagwire._planner.group_conditions import outliving_a_skip
from dagwire._planner.ref_types import NOTHING
from dagwire._problems import Problem, Remark, report
from dagwire._sites import Site

# These can start a task before its condition is decided.
_EAGER_RULES = ("always", "one_success", "one_failed", "one_done")
# These mean the same when the task that decides a condition becomes one more upstream.
_NEUTRAL_RULES = (
    "all_success",
    "all_done",
    "all_done_setup_success",
    "none_failed",
    "none_skipped",
)


class _Pending(NamedTuple):
    """One `after` or `when` whose edges are still to be added."""

    depth: int
    """How many groups hold both of its ends."""
    add: Callable[[], None]


class Edges:
    """Adds these edges to a draft whose tasks already have their inputs."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._targets = AfterTargets(draft)
        self._first: dict[GroupDef, list[str]] = {}
        self._last: dict[GroupDef, list[str]] = {}
        self._branches: dict[tuple[str, str], tuple[Input, dict[str, None]]] = {}
        self._group_conditions: list[tuple[GroupDef, str, Input, Site]] = []
        """Each group's `when`, with the task that decides it."""
        self.links: dict[Link, None] = {}
        """The edges that Airflow draws as they were written."""

    def add_all(self) -> None:
        """Add every edge, and tell each deciding task what it may skip."""
        draft = self._draft
        pending = [each for node in self._nodes() for each in self._pending(node)]
        # A group's first and last tasks are known only when the edges inside it are there.
        for each in sorted(pending, key=lambda each: -each.depth):
            each.add()
        for group, decider, condition, site in self._group_conditions:
            self._guard_later_tasks(group, decider, condition, site)
        for (decider, _), (condition, guarded) in self._branches.items():
            draft.tasks[decider].branches += (Branch(condition, tuple(guarded)),)
        self._read_variables_late()
        self._add_alerts()

    def _nodes(self) -> Iterator[Node]:
        """Yield the tasks and groups as they were written, then the stand-ins they need."""
        place = {task: index for index, task in enumerate(self._draft.plans)}

        def position(node: Node) -> int:
            if isinstance(node, TaskDef):
                return place[node]
            return place[node._members[0]] if node._members else -1

        nodes: list[Node] = [*place, *self._draft.dag._groups]
        yield from sorted(nodes, key=position)
        done = 0
        while added := list(self._targets.stand_ins.values())[done:]:
            done += len(added)
            yield from added

    def _pending(self, node: Node) -> Iterator[_Pending]:
        if not (node._after or node._conditions):
            return
        around, has_tasks = groups_around(node), isinstance(node, TaskDef) or bool(node._members)
        for after in node._after:
            for written in self._targets.written(after, node):
                drawn = after.label or isinstance(written, GroupDef) or isinstance(node, GroupDef)
                if drawn and written not in around:
                    self.links[Link(written.id, node.id, after.label)] = None
                for upstream in self._targets.in_effect(written, node) if has_tasks else ():
                    shared = {upstream, *groups_around(upstream)}.intersection(around)
                    yield _Pending(len(shared), partial(self._add_order, upstream, node, after))
        for number, (ref, site) in enumerate(node._conditions if has_tasks else (), 1):
            suffix = "when" if number == 1 else f"when_{number}"
            yield _Pending(len(around), partial(self._add_condition, node, ref, site, suffix))

    def _add_order(self, upstream: Node, node: Node, after: After) -> None:
        if isinstance(upstream, TaskDef):
            ids = [upstream.id]
        elif upstream in groups_around(node):
            ids = self._leaves_so_far(upstream, node, after)
        else:
            if upstream not in self._last:
                self._last[upstream] = self._leaves_among(self._members(upstream))
            ids = self._last[upstream]
        if not ids and not (after.upstream is upstream and after.members == 0):
            message = f"group {upstream.id!r} ends only in teardowns or alerts, which are not"
            fix = "name the task to wait for, in place of the group"
            report(
                Problem(
                    f"{message} waited for, so nothing holds {node.id!r} back", after.site, fix=fix
                )
            )
        for target in self._roots(node):
            self._draft.link(ids, target)

    def _leaves_so_far(self, group: GroupDef, node: Node, after: After) -> list[str]:
        """Return what `node` waits for when it waits for its own group: the earlier tasks."""
        count = after.members if after.upstream is group else None
        if count == 0:
            message = f"group {group.id!r} has no tasks yet, so {node.id!r} would wait for nothing"
            report(Problem(message, after.site, fix="call the group's tasks first"))
        return self._leaves_among(self._members(group, count))

    def _members(self, group: GroupDef, count: int | None = None) -> dict[str, TaskPlan]:
        """Return the group's tasks, or the first `count` of them, with those added for them."""
        draft = self._draft
        # The task that decides for an outer group is listed with its first member.
        outside = {None, *(outer.id for outer in groups_around(group))}
        return {
            plan.id: plan
            for task in group._members[:count]
            for plan in (*draft.added.get(task.id, ()), draft.plans[task])
            if plan.group not in outside and plan.role != "alert"
        }

    def _roots(self, node: Node) -> list[str]:
        """Return the task itself, or the tasks of a group that follow no other in it."""
        if isinstance(node, TaskDef):
            return [node.id]
        if node not in self._first:
            ids, upstream = self._members(node).keys(), self._draft.upstream
            self._first[node] = [id for id in ids if ids.isdisjoint(upstream[id])]
        return self._first[node]

    def _leaves_among(self, members: dict[str, TaskPlan]) -> list[str]:
        """Return the last tasks. As in Airflow, a group's teardowns are not waited for."""
        followers: dict[str, list[TaskPlan]] = {id: [] for id in members}
        for id, plan in members.items():
            for upstream in self._draft.upstream[id]:
                if upstream in members:
                    followers[upstream].append(plan)
        return [
            id
            for id, plan in members.items()
            if not plan.is_teardown
            and all(follower.is_teardown for follower in followers[id])
            and not (plan.role == "setup" and followers[id])
        ]

    def _add_condition(self, node: Node, ref: object, site: Site, suffix: str) -> None:
        draft, targets = self._draft, self._roots(node)
        if not targets and isinstance(node, GroupDef):  # It holds only alerts, which are refused.
            targets = [task.id for task in node._members]
        if not isinstance(ref, refs.Ref | TaskDef):
            message = f"when() needs a Ref[bool], but got {type(ref).__name__}"
            report(Problem(message, site, fix="for something known while wiring, use a plain `if`"))
            return
        condition = InputPlanner(draft, node.id, "when()", "", site).plan(ref, bool)
        if condition is NOTHING:
            return
        read = [leaf for leaf in leaves(condition) if not isinstance(leaf, Constant)]
        only = read[0] if len(set(map(repr, read))) == 1 else None
        if isinstance(only, Result) and _can_decide(only):
            decider = only.task_id
        else:
            decider = draft.add_task_for(node, suffix, DECIDE, condition, site).id
            condition = Result(decider, select=draft.expansions.selector(decider, node.id))
        if isinstance(node, GroupDef):
            self.links[Link(decider, node.id)] = None
            self._group_conditions.append((node, decider, condition, site))
        self._guard(targets, decider, condition, site)

    def _guard_later_tasks(
        self, group: GroupDef, decider: str, condition: Input, site: Site
    ) -> None:
        """Give a group's condition to the tasks whose trigger rule lets them run without it."""
        for task in outliving_a_skip(self._draft, self._members(group), self._roots(group)):
            if task.trigger_rule in _NEUTRAL_RULES:
                self._guard([task.id], decider, condition, site)
            else:
                message = (
                    f"{task.id!r} has trigger_rule={task.trigger_rule!r}, so it could run although "
                    f"the when() of group {group.id!r} is false"
                )
                fix = "call it outside the group, or use none_failed"
                report(Problem(message, task.site, (Remark("the when() is", site),), fix))

    def _guard(self, targets: list[str], decider: str, condition: Input, site: Site) -> None:
        """Let the tasks run only if `decider` finds the condition true."""
        draft = self._draft
        _, guarded = self._branches.setdefault((decider, repr(condition)), (condition, {}))
        for target in map(draft.tasks.__getitem__, targets):
            draft.link([decider], target.id)
            guarded[target.id] = None
            if target.is_teardown:
                message = f"Airflow never skips a teardown or an alert, so {target.id!r} cannot"
                report(Problem(f"{message} take when()", site, fix="raise Skip inside the task"))
            elif target.trigger_rule in _EAGER_RULES:
                message = f"trigger_rule={target.trigger_rule!r} could start {target.id!r}"
                fix = "put when() on a task before it, or use a rule that waits for every upstream"
                report(Problem(f"{message} before its when() is decided", site, fix=fix))
            elif target.trigger_rule != "all_success":
                target.guards += (condition,)

    def _read_variables_late(self) -> None:
        """Make an added task that reads a Variable wait for the upstreams, which may set it."""
        draft = self._draft
        for served, added_tasks in draft.added.items():
            for added_task in added_tasks:
                (source,) = added_task.inputs.values()
                if not any(isinstance(leaf, Variable) for leaf in leaves(source)):
                    continue
                task, own = draft.tasks[served], {other.id for other in added_tasks}
                earlier = [id for id in draft.upstream[served] if id not in own]
                if task.trigger_rule == "all_success":
                    draft.link(earlier, added_task.id)
                elif earlier and not task.is_teardown and not upstream_ids(source):
                    draft.link(earlier, added_task.id)
                    added_task.options["trigger_rule"] = "all_done"

    def _add_alerts(self) -> None:
        """Put each alert after every other task."""
        draft = self._draft
        alerts = [task for task in draft.tasks.values() if task.role == "alert"]
        if not alerts:
            return
        followed = {id for upstream in draft.upstream.values() for id in upstream}
        # An edge from a setup would make the alert its teardown, so one is watched through what
        # follows it, if anything does.
        watched = [
            task.id
            for task in draft.tasks.values()
            if task.role != "alert" and (task.role != "setup" or task.id not in followed)
        ]
        for alert in alerts:
            for id in draft.upstream[alert.id]:
                if draft.tasks[id].role == "setup":
                    message = f"the alert {alert.id!r} cannot follow the setup {id!r}"
                    report(Problem(message, alert.site, fix="it already watches every task"))
            if not watched:
                report(Problem(f"the alert {alert.id!r} has no task to watch", alert.site))
            # A task after an alert is reported elsewhere. These edges would add a second error, for
            # a cycle.
            if alert.id not in followed:
                draft.link(watched, alert.id)


def _can_decide(result: Result) -> bool:
    """Return whether `result` is all of its task's return value, and is known to fit its type."""
    return not (result.mapped or result.foreign or result.select == "last_pass")
