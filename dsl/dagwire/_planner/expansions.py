"""Plans `for_each` and `repeat`: the type of an item or a state, and who may read what."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from dagwire._model import refs
from dagwire._model.defs import GroupDef, TaskDef
from dagwire._model.expansions import ExpansionDef, ForEach, ForEachDef, Gate, Loop, RepeatDef
from dagwire._model.inputs import (
    NEXT_PASS_KEY,
    Constant,
    GroupItem,
    Input,
    LoopState,
    Result,
    Selector,
    upstream_ids,
)
from dagwire._model.plan import Link, TaskPlan
from dagwire._planner.arguments import InputPlanner
from dagwire._planner.ref_types import NOTHING, SPOILED, Typed, is_list, union_of
from dagwire._problems import Problem, Remark, collecting, report
from dagwire._values.assignable import assignable, element_types
from dagwire._values.types import is_anything, members

if TYPE_CHECKING:
    from dagwire._planner.draft import Draft
    from dagwire._sites import Site

E = TypeVar("E", bound=ExpansionDef)


class Expansions:
    """Answers the planner's questions about expanded groups, and then completes their tasks.

    An item's type can depend on a loop's and the reverse, so each is worked out when first needed.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._groups = {group.id: group for group in draft.dag._groups}
        self._given: dict[GroupDef, Typed] = {}
        """The item or the state that each body is given."""
        self._returned: dict[GroupDef, Typed] = {}
        self._only_typing = False

    def around(self, id: str) -> Iterator[GroupDef]:
        """Yield the groups that hold this task or group, innermost first."""
        task = self._draft.tasks.get(id)
        group = self._groups.get(task.group or "") if task else self._groups[id].parent
        while group:
            yield group
            group = group.parent

    def _nearest(self, id: str, kind: type[ExpansionDef]) -> GroupDef | None:
        return next((g for g in self.around(id) if isinstance(g._expansion, kind)), None)

    def selector(self, producer: str, reader: str) -> Selector:
        """Return which of the results of `producer` a task or group `reader` gets."""
        if mapped := self._nearest(producer, ForEachDef):
            return "this_item" if mapped in self.around(reader) else "all_items"
        loop = self._nearest(producer, RepeatDef)
        return "whole" if loop is None or loop in self.around(reader) else "last_pass"

    def result_type(self, task: TaskDef) -> Any:
        """Return what one instance of `task` gives. An added one gives what its body returned."""
        if task._added and task.parent:
            return self._body_result(task.parent).type
        return task.body.signature.returns

    def given(self, group: GroupDef, reader: str, site: Site) -> Typed:
        """Return the item or the state that the body of `group` gets."""
        if group not in self.around(reader):
            message = f"{reader!r} is outside group {group.id!r}, so it cannot use"
            fix = "call the task on the group that the body is given: g.task(...), not f.task(...)"
            report(Problem(f"{message} {refs.BodyRef(group)._label()}", site, fix=fix))
            return SPOILED
        return self._given_to(group)

    def _given_to(self, group: GroupDef) -> Typed:
        if group not in self._given:
            # This ends the recursion if the list is made from its own group's results.
            self._given[group] = SPOILED
            written = group._expansion
            if isinstance(written, ForEachDef):
                self._given[group] = self._item(group, written)
            elif isinstance(written, RepeatDef) and written.last_task:
                self._given[group] = self._state(group, written, written.last_task)
        return self._given[group]

    def _item(self, group: GroupDef, written: ForEachDef) -> Typed:
        site = written.site.argument("items", 1)
        argument = InputPlanner(self._draft, group.id, "for_each()", "items", site)
        items, element = written.items, Any
        if isinstance(items, refs.Ref | TaskDef):
            kinds = [kind for kind in members(argument.typed(items).type) if is_list(kind)]
            element = union_of([each for kind in kinds for each in element_types(kind)])
        elif isinstance(items, list | tuple):
            element = union_of(list(dict.fromkeys(map(type, items))))
        if self._only_typing or not group._members:
            return Typed(NOTHING, element)
        source = argument.plan_list(items, element, group, "for_each", written.batch)
        return Typed(GroupItem(source), element)

    def _state(self, group: GroupDef, written: RepeatDef, gate: TaskDef) -> Typed:
        previous = Result(gate.id, select="previous_pass", key=NEXT_PASS_KEY)
        site = written.site.argument("start", 1)
        outside = InputPlanner(self._draft, group.id, "repeat()", "start", site)
        inside = InputPlanner(self._draft, gate.id, "repeat()", "", site)
        kind = result = Any
        if isinstance(written.start, refs.Ref | TaskDef):
            kind = outside.typed(written.start).type
        # The body's result may be made from the state. So its type is first worked out with the
        # start's type as the state's, and nothing else from that trial is kept.
        self._given[group] = Typed(NOTHING, kind)
        before = dict(self._given), dict(self._returned), self._only_typing
        self._only_typing = True
        with collecting():
            if isinstance(written.returned, refs.Ref | TaskDef):
                result = inside.typed(written.returned).type
        self._given, self._returned, self._only_typing = before
        if is_anything(kind) or (assignable(kind, result) and not assignable(result, kind)):
            kind = union_of([result, type(None)]) if written.start is None else result
        return Typed(LoopState(outside.plan(written.start, kind), previous), kind)

    def _body_result(self, group: GroupDef) -> Typed:
        written = group._expansion
        assert written and written.last_task
        if isinstance(written, RepeatDef):
            return self._given_to(group)
        if group not in self._returned:
            self._returned[group] = SPOILED
            site = written.site.argument("body", 2)
            argument = InputPlanner(self._draft, written.last_task.id, "for_each()", "", site)
            assert isinstance(written.returned, refs.Ref | TaskDef)
            self._returned[group] = argument.typed(written.returned)
        return self._returned[group]

    def plan_inputs(self) -> None:
        """Give inputs to the tasks that end the groups. A gate first waits for its whole loop."""
        for group, written in self._written(ExpansionDef):
            self._given_to(group)
            last = written.last_task
            if not (last and last._added and last.parent is group):
                continue
            task = self._draft.plans[last]
            task.passes_on = self.result_type(last)
            if isinstance(written, RepeatDef):
                self._plan_gate(group, written, task)
            else:
                task.inputs["value"] = self._body_result(group).source
            self._draft.link(upstream_ids(task.inputs["value"]), task.id)

    def _plan_gate(self, group: GroupDef, written: RepeatDef, gate: TaskPlan) -> None:
        def argument(needer: str, site: Site) -> InputPlanner:
            return InputPlanner(self._draft, gate.id, needer, "", site)

        result = argument("the next pass of repeat()", written.site.argument("body", 2))
        gate.inputs["value"] = result.plan(written.returned, self._given_to(group).type)
        until: Input | None = None
        if written.until is not None:
            until = argument("until", written.site.argument("until")).plan(written.until, bool)
            self._draft.link(upstream_ids(until), gate.id)
        gate.gate = Gate(until)
        self._draft.link([task.id for task in group._members if task.id != gate.id], gate.id)

    def complete(self) -> list[Link]:
        """Once every edge is there, tell each task of its groups, and add what they wait for.

        Returns the link from each mapped group's list to the group, which Airflow draws.
        """
        links = []
        inside: dict[GroupDef, dict[str, TaskPlan]] = {g: {} for g in self._groups.values()}
        for task in self._draft.tasks.values() if inside else ():
            for group in self.around(task.id):
                inside[group][task.id] = task
                task.fused = group.id if group.fused else task.fused
        for group, written in self._written(ExpansionDef):
            report(*self._problems(group, written, inside[group]))
            given = self._given_to(group).source
            for id in inside[group]:
                if inside[group].keys().isdisjoint(self._draft.upstream[id]):
                    self._draft.link(upstream_ids(given), id)
        for group, each in self._written(ForEachDef):
            given = self._given_to(group).source
            item = given if isinstance(given, GroupItem) else GroupItem(Constant([]))
            mapped = ForEach(group.id, each.name, item, frozenset(inside[group]))
            links += [Link(id, group.id) for id in upstream_ids(item)]
            for task in inside[group].values():
                task.for_each, task.batch, task.concurrency = mapped, each.batch, each.concurrency
        for group, repeat in self._written(RepeatDef):
            if repeat.last_task:
                loop = Loop(group.id, repeat.last_task.id, repeat.max_iterations)
                self._close_loop(loop, inside[group])
        return links

    def _close_loop(self, loop: Loop, inside: dict[str, TaskPlan]) -> None:
        """Make the gate wait only for the loop's last work, and make it the only way out."""
        draft = self._draft
        followed = {
            id
            for task in inside.values()
            if task.id != loop.gate and not task.is_teardown
            for id in draft.upstream[task.id]
        }
        for id, task in inside.items():
            task.loop = loop
            if id in followed or task.is_teardown:
                draft.upstream[loop.gate].pop(id, None)
        for task in draft.tasks.values():
            waited_for = [] if task.id in inside else [*draft.upstream[task.id]]
            for id in (id for id in waited_for if id in inside and id != loop.gate):
                del draft.upstream[task.id][id]
                draft.link([loop.gate], task.id)
                if task.role != "alert":
                    message = f"{task.id!r} is outside the loop {loop.group!r}, so it cannot use"
                    fix = "return the value from the loop's body, and use the result of repeat()"
                    report(
                        Problem(f"{message} {id!r}, which runs in every pass", task.site, fix=fix)
                    )

    def _written(self, kind: type[E]) -> list[tuple[GroupDef, E]]:
        groups = self._groups.values()
        return [(g, g._expansion) for g in groups if isinstance(g._expansion, kind)]

    def _problems(
        self, group: GroupDef, written: ExpansionDef, inside: dict[str, TaskPlan]
    ) -> Iterator[Problem]:
        function, per_item = _function(written), isinstance(written, ForEachDef)
        for outer in self.around(group.id):
            if outer._expansion and not (per_item and isinstance(outer._expansion, RepeatDef)):
                message = f"Airflow cannot run {function} inside {_function(outer._expansion)}"
                remark = Remark(f"group {outer.id!r} is expanded", outer._expansion.site)
                yield Problem(
                    message, written.site, (remark,), "write the inner loop inside a task"
                )
        if not per_item and written.size == 1:
            fix = "call its tasks on the group that it is given: g.task(...)"
            yield Problem("the body of repeat() has no task", written.site, fix=fix)
        for late in group._members[written.size :] if written.size is not None else ():
            message = f"{late.id!r} joins group {group.id!r} after its {function} has ended"
            yield Problem(message, late.site, fix="call it in the body, or outside the group")
        for task in inside.values():
            if task.role == "alert":
                message = (
                    f"the alert {task.id!r} watches the whole Dag, so it cannot be in {function}"
                )
                yield Problem(message, task.site, fix="call it outside the group")
            elif per_item and (task.is_mapped or getattr(task.body, "mapped_by_factory", False)):
                message = f"Airflow cannot map {task.id!r} inside for_each()"
                yield Problem(message, task.site, fix="loop over the inner list inside the task")
            elif per_item and task.trigger_rule == "always":
                message = f"trigger_rule='always' would start {task.id!r} before there are items"
                yield Problem(message, task.site, fix="use trigger_rule='all_done'")


def _function(written: ExpansionDef) -> str:
    return "for_each()" if isinstance(written, ForEachDef) else "repeat()"
