"""Finds the tasks and groups that an `after` waits for, also when it names an empty group."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagwire._model import refs
from dagwire._model.body import body_of
from dagwire._model.defs import After, GroupDef, Node, TaskDef, groups_around
from dagwire._planner.draft import inherited_options
from dagwire._problems import Problem, report

if TYPE_CHECKING:
    from dagwire._planner.draft import Draft


def empty_group() -> None:
    """Added by dagwire: stands for a group with no tasks, so that its when() is not lost."""


class AfterTargets:
    """Turns each `after` into tasks, and groups that have tasks."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.stand_ins: dict[GroupDef, TaskDef] = {}
        """The tasks that were added for empty groups that have a condition."""
        self._empty_inside: dict[GroupDef, list[GroupDef]] = {}
        """At any depth, the empty groups that were given an order or a condition."""
        for group in draft.dag._groups:
            if not group._members and (group._after or group._conditions):
                for outer in groups_around(group):
                    self._empty_inside.setdefault(outer, []).append(group)

    def written(self, after: After, waiter: Node) -> list[Node]:
        """Return the tasks or the group that `after` names, and report any that cannot be used."""
        target, draft = after.upstream, self._draft
        if isinstance(target, refs.VariableRef | refs.ParamsRef):
            message = f"{target._label()} is not a task, so nothing can wait for it"
            report(Problem(message, after.site))
        elif not isinstance(target, GroupDef):
            return [t for t in _tasks_behind(target) if draft.plan_of(t, waiter.id, after.site)]
        elif target._dags[0] is not draft.dag:
            report(Problem(f"group {target.id!r} belongs to another Dag", after.site))
        else:
            return [target]
        return []

    def in_effect(self, upstream: Node, waiter: Node) -> Iterator[Node]:
        """Yield what `waiter` must follow. An empty group counts as if it held a task."""
        own = groups_around(waiter) if isinstance(upstream, GroupDef) else []
        pending, seen = [upstream], {upstream}
        for node in pending:
            further: list[Node] = []
            if isinstance(node, TaskDef) or node._members:
                yield node
            elif any(group._conditions for group in self._entered(node, own)):
                yield self._stand_in(node, waiter)
            else:
                further += (u for group in self._entered(node, own) for u in self._before(group))
            if isinstance(node, GroupDef) and node not in own and not node._expansion:
                further += self._empty_inside.get(node, ())
            pending += (other for other in dict.fromkeys(further) if other not in seen)
            seen.update(further)

    def _entered(self, empty: GroupDef, already: list[GroupDef]) -> list[GroupDef]:
        """Return the groups that would start with a task in `empty`, if it had one."""
        entered, behind = [empty], set[GroupDef]()
        for outer in groups_around(empty):
            behind.update(g for node in self._before(entered[-1]) for g in groups_around(node))
            if outer in already or outer in behind:
                break
            entered.append(outer)
        return entered

    def _before(self, group: GroupDef) -> list[Node]:
        """Return the tasks and groups of this Dag that the group waits for."""
        found: list[Node] = []
        for target in (after.upstream for after in group._after):
            if not isinstance(target, GroupDef):
                found += (task for task in _tasks_behind(target) if task in self._draft.plans)
            elif target._dags[0] is self._draft.dag:
                found.append(target)
        return found

    def _stand_in(self, empty: GroupDef, waiter: Node) -> TaskDef:
        if empty not in self.stand_ins:
            draft, entered = self._draft, self._entered(empty, [])
            home = next((group for group in groups_around(empty) if group._members), None)
            name = empty.id.removeprefix(f"{home.id}.") if home else empty.id
            task = self.stand_ins[empty] = TaskDef(f"{name}__empty", body_of(empty_group))
            task.parent, task.site = home, empty.site
            task._after = tuple(after for group in entered for after in group._after)
            task._conditions = tuple(when for group in entered for when in group._conditions)
            draft.add(task)
            plan = draft.plans[task]
            served = draft.plans[waiter if isinstance(waiter, TaskDef) else waiter._members[0]]
            plan.options, plan.option_sites, plan.added = inherited_options(served), {}, True
        return self.stand_ins[empty]


def _tasks_behind(ref: TaskDef | refs.Ref[object]) -> list[TaskDef]:
    """Return the tasks from whose results `ref` is made."""
    tasks, pending, seen = [], list[object]([ref]), set[int]()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, TaskDef):
            tasks.append(value)
        elif isinstance(value, refs.TaskRef) and value is not refs.UNKNOWN:
            tasks.append(value._task)
        elif isinstance(value, refs.PartRef | refs.EqualsRef):
            pending.append(value._source)
        elif isinstance(value, refs.GatherRef):
            pending.extend(reversed(value._items))
    return tasks
