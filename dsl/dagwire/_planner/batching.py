"""The lists that Airflow maps over, once steps are fused and items are batched.

Airflow makes as many instances as a task's result is long. For batches, the task that gives the
list stores each batch as an XCom of its own, and reports their number as the length.
"""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dagwire._model.expansions import ForEach
from dagwire._model.fusion import OWN_ITEMS, Fusion
from dagwire._model.inputs import (
    RESULT_KEY,
    Collection,
    Constant,
    GroupItem,
    Input,
    Item,
    Result,
    replace_inputs,
    upstream_ids,
)
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._planner.added_tasks import CROSS_PRODUCT, ITEMS, SURVIVORS
from dagwire._planner.draft import inherited_options
from dagwire._planner.rules import id_problems
from dagwire._problems import Problem, report

if TYPE_CHECKING:
    from dagwire._planner.fused_task import FusedTask

_Source = Result | Constant | Collection
_RULE_FOR_SURVIVORS = {
    "all_success": "all_success",
    "none_failed": "none_failed_min_one_success",
    "none_failed_min_one_success": "none_failed_min_one_success",
    "all_done": "all_done",
}
"""By the rule of a task that is mapped over another's items: the rule of the task between them."""


class Lists:
    """Changes Airflow's tasks so that the scheduler can count every list, in batches if asked."""

    def __init__(self, plan: DagPlan, tasks: dict[str, TaskPlan], fused: dict[str, FusedTask]):
        self._plan, self._tasks, self._fused = plan, tasks, fused
        self.for_eaches: dict[str, ForEach] = {}
        """The mapped groups that remain, by id."""
        self._sizes: dict[str, set[int | None]] = {}
        """By task: each batch size at which something is mapped over its result."""

    def make_countable(self) -> None:
        """Give each mapped task and group a list whose length Airflow is told."""
        tasks, members = list(self._tasks.values()), dict[str, list[TaskPlan]]()
        for task in tasks:
            task.feeds_mapping = False
            if task.for_each:
                members.setdefault(task.for_each.group, []).append(task)
            for source in [task.for_each.item.source] if task.for_each else _counted(task).values():
                if isinstance(source, Result):
                    self._sizes.setdefault(source.task_id, set()).add(task.batch)
        for task in tasks:
            if task.batch and task.fusion:
                self._cut_into_batches(task, task.batch, task.fusion)
                continue
            for name, written in _counted(task).items():
                source = self._countable(written, f"{task.id}__each_{name}", [task])
                task.inputs = task.inputs | {name: Item(source) if name in task.items else source}
        for group, inside in members.items():
            self._map_group(group, inside)

    def _map_group(self, group: str, inside: list[TaskPlan]) -> None:
        each = inside[0].for_each
        assert each
        roots = [task for task in inside if each.members.isdisjoint(task.upstream)]
        source = self._countable(each.item.source, f"{group}__each_items", roots)
        assert not isinstance(source, Collection)
        old, new = each.item, GroupItem(source)
        self.for_eaches[group] = each = replace(each, item=new)
        for task in inside:
            task.for_each = each
            task.inputs = {
                name: replace_inputs(value, lambda part: new if part == old else None)
                for name, value in task.inputs.items()
            }

    def _cut_into_batches(self, task: TaskPlan, size: int, fusion: Fusion) -> None:
        sources = [item.source for item in task.items.values()]
        lists = [source.value for source in sources if isinstance(source, Constant)]
        counted: _Source
        if len(lists) == len(sources):
            items = lists[0] if len(lists) == 1 else [list(r) for r in itertools.product(*lists)]
            fusion.items, counted = Constant(items), Constant([*range(0, len(items), size)])
        else:
            counted = sources[0]
            if len(sources) > 1 or not self._can_count(counted, size):
                counted = self._add_relay(sources, f"{task.id}__batches", [task])
            assert isinstance(counted, Result)
            producer = self._tasks[counted.task_id]
            producer.feeds_mapping, producer.splits, fusion.items = True, size, counted
        task.inputs = {"batch": Item(counted)}

    def _countable(self, source: _Source, relay_id: str, served: list[TaskPlan]) -> _Source:
        if not self._can_count(source, None):
            source = self._add_relay([source], relay_id, served)
        if isinstance(source, Result) and not source.mapped:
            self._tasks[source.task_id].feeds_mapping = True
        return source

    def _can_count(self, source: _Source, size: int | None) -> bool:
        """Return whether Airflow can take the number of instances from the list's own task."""
        if not isinstance(source, Result):
            return size is None
        if fused := self._fused.get(source.task_id):
            if source.key != RESULT_KEY or source.batched or fused.hides_skips:
                return False
        if size is None:
            return True
        is_operator = isinstance(self._tasks[source.task_id].body, OperatorBody)
        return not (source.mapped or is_operator) and self._sizes[source.task_id] == {size}

    def _add_relay(self, sources: list[_Source], id: str, served: list[TaskPlan]) -> Result:
        """Add a task that returns the list, or the cross product of the lists, before `served`."""
        first, results = served[0], [source for source in sources if isinstance(source, Result)]
        group = self._plan.groups[first.for_each.group].parent if first.for_each else first.group
        relay = TaskPlan(
            dag_id=first.dag_id,
            id=id,
            body=ITEMS,
            options=inherited_options(first),
            inputs={"values": sources[0]},
            upstream=tuple(upstream_ids(Collection(tuple(sources)))),
            group=group,
            loop=first.loop,
            params=first.params,
            added=True,
            site=first.site,
        )
        if len(sources) > 1:
            relay.body, relay.inputs = CROSS_PRODUCT, {"lists": Collection(tuple(sources))}
        if any(map(self._has_items, results)):
            self._let_survivors_through(relay, served)
        add_task(self._plan, self._tasks, relay)
        for task in served:
            task.upstream += (id,)
        return Result(id)

    def _has_items(self, source: Result) -> bool:
        fused = self._fused.get(source.task_id)
        return source.mapped or bool(fused and any(map(fused.repeats, fused.steps)))

    def _let_survivors_through(self, relay: TaskPlan, served: list[TaskPlan]) -> None:
        """Make the relay run after failed items, if the tasks that it serves run after them."""
        rules = {_RULE_FOR_SURVIVORS.get(task.trigger_rule) for task in served} - {"all_success"}
        if not rules:
            return
        if None in rules or relay.body is CROSS_PRODUCT:
            message = (
                f"{served[0].id!r} cannot be mapped over the items that succeeded, "
                f"in batches, with trigger_rule={served[0].trigger_rule!r}"
            )
            fix = "put the rule on a task before it that returns the list, and map over that"
            report(Problem(message, served[0].site, fix=fix))
        elif "all_done" in rules:
            relay.body, relay.options["trigger_rule"] = SURVIVORS, "all_done"
            relay.inputs["task_id"] = Constant(relay.upstream[0])
        else:
            relay.options["trigger_rule"] = "none_failed_min_one_success"


def _counted(task: TaskPlan) -> dict[str, _Source]:
    """Return by parameter the lists that give a task its instances, an operator's own included."""
    names = task.body.expanded_inputs if isinstance(task.body, OperatorBody) else ()
    whole = {name: task.inputs[name] for name in sorted(names) if name in task.inputs}
    lists = {name: source for name, source in whole.items() if isinstance(source, _Source)}
    return lists | {name: item.source for name, item in task.items.items()}


def add_task(plan: DagPlan, tasks: dict[str, TaskPlan], task: TaskPlan) -> None:
    """Add to Airflow's `tasks` one that is not in the plan of steps."""
    report(*id_problems("task", task.id, task.site))
    if task.id in plan.tasks or task.id in plan.groups:
        message = f"duplicate id {task.id!r}: dagwire needs it for a task that it adds"
        report(Problem(message, task.site, fix="give the other task another id"))
    tasks[task.id] = task


def take_own_items(fused: FusedTask, fusion: Fusion, task: TaskPlan) -> None:
    """Make the steps of a mapped task read their items from those that its instance holds."""
    if not fused.per_item:
        return
    steps = fusion.dag.tasks
    if not fused.group:
        step = steps[fused.id]
        columns = list(step.items)
        own: dict[str, Input] = {
            name: GroupItem(OWN_ITEMS, column if len(columns) > 1 else None)
            for column, name in enumerate(columns)
        }
        each = ForEach(step.id, columns[0], GroupItem(OWN_ITEMS), frozenset([step.id]))
        # Airflow has applied the trigger rule already.
        steps[step.id] = replace(step, inputs=step.inputs | own, for_each=each, upstream=())
        return
    if not fused.batch:
        (item,) = [task.for_each.item] if task.for_each else task.items.values()
        assert not isinstance(item.source, Collection)
        fusion.items = GroupItem(item.source)

    def own_item(part: Input) -> Input | None:
        is_item = isinstance(part, GroupItem) and isinstance(part.source, Result)
        return GroupItem(OWN_ITEMS) if is_item else None

    for id in fused.ids:
        step = steps[id]
        assert step.for_each
        steps[id] = replace(
            step,
            inputs={name: replace_inputs(value, own_item) for name, value in step.inputs.items()},
            for_each=replace(step.for_each, item=GroupItem(OWN_ITEMS)),
        )
