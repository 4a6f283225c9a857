"""Edges that carry no data: `after`, `when`, groups and alerts."""

from __future__ import annotations

from dagwire._model import refs
from dagwire._model.defs import After, GroupDef, TaskDef
from dagwire._model.inputs import Constant, Input, Result, Variable, leaves, upstream_ids
from dagwire._model.plan import Branch, Link, TaskPlan
from dagwire._planner.added_tasks import DECIDE
from dagwire._planner.arguments import NOTHING, Argument
from dagwire._planner.draft import Draft
from dagwire._problems import Problem, report
from dagwire._sites import Site

# These can start a task before its decider has spoken.
_EAGER_RULES = ("always", "one_success", "one_failed", "one_done")


class Edges:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._leaves: dict[tuple[GroupDef, int], list[str]] = {}
        self._branches: dict[tuple[str, str], tuple[Input, dict[str, None]]] = {}
        self.links: dict[Link, None] = {}

    def add_all(self) -> None:
        draft = self._draft
        for node in self._in_written_order():
            targets = [node.id] if isinstance(node, TaskDef) else self._roots(node)
            for after in node._after:
                upstream = self._upstream(after, node)
                for target in targets:
                    draft.link(upstream, target)
            for number, (ref, site) in enumerate(node._conditions if targets else (), 1):
                suffix = "when" if number == 1 else f"when_{number}"
                self._add_condition(node, targets, ref, site, suffix)
        for (decider, _), (condition, guarded) in self._branches.items():
            draft.tasks[decider].branches += (Branch(condition, tuple(guarded)),)
        self._read_variables_late()
        self._add_alerts()

    def _in_written_order(self) -> list[TaskDef | GroupDef]:
        """A group's own edges are made once it is complete, as after Airflow's `with` block."""
        place = {task: index for index, task in enumerate(self._draft.plans)}

        def end(group: GroupDef) -> int:
            return place.get(group._members[-1], -1) if group._members else -1

        def when_ready(node: TaskDef | GroupDef) -> tuple[int, int, int]:
            own = place[node] if isinstance(node, TaskDef) else end(node)
            awaited = max(
                (
                    end(after.upstream)
                    for after in node._after
                    if isinstance(after.upstream, GroupDef) and after.members is None
                ),
                default=-1,
            )
            if awaited > own:
                return awaited, 2, 0
            return own, isinstance(node, GroupDef), -str(node.id).count(".")

        nodes: list[TaskDef | GroupDef] = [*self._draft.plans, *self._draft.dag._groups]
        return sorted((node for node in nodes if node._after or node._conditions), key=when_ready)

    def _upstream(self, after: After, node: TaskDef | GroupDef) -> list[str]:
        target = after.upstream
        if isinstance(target, GroupDef):
            ids, ends = self._group_upstream(target, after, node), [target.id]
        else:
            plans = [self._draft.plan_of(t, node.id, after.site) for t in _tasks_behind(target)]
            ids = ends = [plan.id for plan in plans if plan]
            if isinstance(target, refs.VariableRef | refs.ParamsRef):
                report(
                    Problem(
                        f"{target._label()} is not a task, so nothing can wait for it", after.site
                    )
                )
        if after.label or isinstance(target, GroupDef) or isinstance(node, GroupDef):
            self.links.update({Link(end, node.id, after.label): None for end in ends})
        return ids

    def _group_upstream(self, group: GroupDef, after: After, node: TaskDef | GroupDef) -> list[str]:
        if group._dags[0] is not self._draft.dag:
            report(Problem(f"group {group.id!r} belongs to another Dag", after.site))
            return []
        if not group._members:  # An empty group passes on the order that it was given.
            tasks = [a for a in group._after if not isinstance(a.upstream, GroupDef)]
            groups = [a for a in group._after if a not in tasks and a.upstream is not group]
            return [id for a in (*tasks, *groups) for id in self._upstream(a, group)]
        count = len(group._members) if after.members is None else after.members
        if count == 0:
            message = f"group {group.id!r} has no tasks yet, so {node.id!r} would wait for nothing"
            report(Problem(message, after.site, fix="call the group's tasks first"))
        if (group, count) not in self._leaves:
            self._leaves[group, count] = self._leaves_among(self._members(group, count))
        return self._leaves[group, count]

    def _members(self, group: GroupDef, count: int | None = None) -> dict[str, TaskPlan]:
        draft, outside, outer = self._draft, set[str | None]([None]), group.parent
        while outer:  # The task that decides for an outer group is listed with its first member.
            outside.add(outer.id)
            outer = outer.parent
        return {
            plan.id: plan
            for task in group._members[:count]
            for plan in (*draft.added.get(task.id, ()), draft.plans[task])
            if plan.group not in outside and plan.role != "alert"
        }

    def _roots(self, group: GroupDef) -> list[str]:
        members = self._members(group)
        return [id for id in members if members.keys().isdisjoint(self._draft.upstream[id])]

    def _leaves_among(self, members: dict[str, TaskPlan]) -> list[str]:
        """As in Airflow, what follows a group waits for its work, not for its teardowns."""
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

    def _add_condition(
        self, node: TaskDef | GroupDef, targets: list[str], ref: object, site: Site, suffix: str
    ) -> None:
        draft = self._draft
        if not isinstance(ref, refs.Ref | TaskDef):
            message = f"when() needs a Ref[bool], but got {type(ref).__name__}"
            report(Problem(message, site, fix="for something known while wiring, use a plain `if`"))
            return
        condition = Argument(draft, node.id, "when()", "", site).lower(ref, bool)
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
        """An upstream may set the Variable, so an added task waits as the one it serves would."""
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
            if alert.id not in followed:  # That is reported, and a cycle would only add noise.
                draft.link(watched, alert.id)


def _can_decide(result: Result) -> bool:
    """Whether the task's own return value is the whole of `result`, and known to fit its type."""
    return not (result.mapped or result.foreign or result.select == "last_pass")


def _tasks_behind(ref: TaskDef | refs.Ref[object]) -> list[TaskDef]:
    tasks, pending = [], list[object]([ref])
    while pending:
        value = pending.pop()
        if isinstance(value, TaskDef):
            tasks.append(value)
        elif isinstance(value, refs.TaskRef) and value is not refs.UNKNOWN:
            tasks.append(value._task)
        elif isinstance(value, refs.PartRef | refs.EqualsRef):
            pending.append(value._source)
        elif isinstance(value, refs.GatherRef):
            pending.extend(reversed(value._items))
    return tasks
