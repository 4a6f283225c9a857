"""Turns the plan of tasks as they were written into the plan of the tasks that Airflow sees.

A fused group, or a task that is mapped in batches, becomes one task that holds its steps.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from dagwire._model.expansions import ForEach, Gate
from dagwire._model.fusion import SKIPPED_STEPS_KEY, Fusion, OutsideBranch, OutsideUpstream
from dagwire._model.inputs import (
    RESULT_KEY,
    Input,
    Item,
    NoneSkipped,
    Result,
    origins,
    replace_inputs,
)
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import Branch, DagPlan, Link, TaskPlan
from dagwire._planner import fusing_rules
from dagwire._planner.added_tasks import STEPS
from dagwire._planner.batching import Lists, add_task, take_own_items
from dagwire._planner.boundaries import holds, last_steps
from dagwire._planner.fused_task import FusedTask, fused_tasks
from dagwire._planner.order import downstream_of, upstreams_first
from dagwire._planner.outcome_tasks import outcome_tasks
from dagwire._problems import report

_SKIPPED_BY_ANY_SKIP = ("all_success", "none_skipped", "all_done_min_one_success")


def lower(plan: DagPlan) -> None:
    """Give `plan` its plan of Airflow tasks, if that differs. Reports what cannot be fused."""
    fused = fused_tasks(plan)
    problems = [p for t in plan.tasks.values() for p in fusing_rules.batching_problems(plan, t)]
    problems += [p for each in fused for p in fusing_rules.fusing_problems(plan, each)]
    report(*problems)
    if fused and not problems:
        plan.lowered = _Lowering(plan, fused).airflow_plan()


class _Lowering:
    def __init__(self, plan: DagPlan, fused: list[FusedTask]) -> None:
        self._plan, self._fused = plan, fused
        self._owners = {id: each for each in fused for id in each.ids}
        """The fused task that each step belongs to."""
        self._steps = replace(plan, tasks={})
        self._fusions = {
            each.id: Fusion(
                dag=self._steps,
                steps=each.ids,
                last=last_steps(plan, each.ids),
                exits=each.exits,
                hides_skips=each.hides_skips,
            )
            for each in fused
        }
        self._for_eaches: dict[tuple[str, str | None], ForEach] = {}

    def airflow_plan(self) -> DagPlan:
        plan = self._plan
        self._choose_results()
        hidden = {id: each.id for id, each in self._owners.items()}
        for task in plan.tasks.values():
            task.steps_of_tasks = hidden
            self._steps.tasks[task.id] = self._redirected(task)
        tasks: dict[str, TaskPlan] = {}
        for id, task in self._steps.tasks.items():
            if id not in self._owners:
                tasks[id] = replace(task, upstream=self._airflow_ids(task.upstream))
            elif self._owners[id].id not in tasks:
                tasks[self._owners[id].id] = self._merged(self._owners[id])
        for each in self._fused:
            self._pass_on_skips(each, tasks)
        lists = Lists(plan, tasks, {each.id: each for each in self._fused})
        lists.make_countable()
        for each in self._fused:
            take_own_items(each, self._fusions[each.id], tasks[each.id])
        for task in list(outcome_tasks(plan, _in_order(plan, tasks), self._fused)):
            add_task(plan, tasks, task)
        for id, fusion in self._fusions.items():
            fusion.keeper = _single_task_before(tasks, id)
        groups = {
            id: replace(group, for_each=lists.for_eaches.get(id))
            for id, group in plan.groups.items()
            if self._outermost(id) == id and id not in self._fusions
        }
        links = list(dict.fromkeys(self._links(groups)))
        return replace(_in_order(plan, tasks), groups=groups, links=links)

    def _airflow_id(self, id: str) -> str:
        return self._owners[id].id if id in self._owners else id

    def _airflow_ids(self, ids: tuple[str, ...] | list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self._airflow_id, ids)))

    def _outermost(self, node: str) -> str:
        """Return the id under which Airflow knows a task or a group."""
        if node not in self._plan.groups:
            return self._airflow_id(node)
        around = (each.id for each in self._fused if holds(self._plan, each.id, node))
        return next(around, node)

    def _links(self, groups: Container[str]) -> Iterator[Link]:
        for link in self._plan.links:
            start, end = self._outermost(link.upstream), self._outermost(link.downstream)
            if start != end and (link.label or start in groups or end in groups):
                yield Link(start, end, link.label)

    def _choose_results(self) -> None:
        """Choose an XCom key for each step's result. The last one read is the task's result."""
        read = {
            result.task_id
            for task in self._plan.tasks.values()
            for source in task.sources
            for result in origins(source)
            if isinstance(result, Result)
            and self._owners.get(result.task_id) is not self._owners.get(task.id)
        }
        for each in self._fused:
            deciders = [id for id in each.exits if self._plan.tasks[id].branches]
            stored = [id for id in each.ids if id in read or id in deciders]
            main = (stored or self._fusions[each.id].last or each.ids)[-1]
            self._fusions[each.id].results = {id: id for id in stored} | {main: RESULT_KEY}

    def _as_stored(self, reader: FusedTask | None, source: Input) -> Input | None:
        """Return where Airflow keeps a step's result, if `source` is one from outside `reader`."""
        if not isinstance(source, Result) or self._owners.get(source.task_id) in (None, reader):
            return None
        owner = self._owners[source.task_id]
        key = self._fusions[owner.id].results[source.task_id]
        stored = replace(
            source, task_id=owner.id, key=key, batched=bool(owner.batch), hides_changes=True
        )
        if owner.batch or owner.for_each:
            return replace(stored, select="whole")
        return stored if owner.per_item else replace(stored, select="whole", mapped=False)

    def _redirected(self, task: TaskPlan) -> TaskPlan:
        """Return `task` reading from, and skipping, Airflow's tasks in place of their steps."""
        owner = self._owners.get(task.id)
        redirect = partial(replace_inputs, new=partial(self._as_stored, owner))
        each, key = task.for_each, (task.for_each.group if task.for_each else "", task.fused)
        if each and key not in self._for_eaches:
            members = each.members.union(map(self._airflow_id, each.members))
            self._for_eaches[key] = replace(each, item=redirect(each.item), members=members)
        return replace(
            task,
            inputs={name: redirect(source) for name, source in task.inputs.items()},
            guards=tuple(map(redirect, task.guards)),
            branches=tuple(filter(None, (self._branch(task, each) for each in task.branches))),
            gate=task.gate and Gate(task.gate.until and redirect(task.gate.until)),
            for_each=self._for_eaches.get(key),
        )

    def _branch(self, decider: TaskPlan, branch: Branch) -> Branch | None:
        own, targets = self._owners.get(decider.id), []
        for other in dict.fromkeys(map(self._owners.get, branch.task_ids)):
            ids = [id for id in branch.task_ids if self._owners.get(id) is other]
            if other is None or other is own:
                targets += ids
            elif other.stops_with(ids):
                targets.append(other.id)
            else:
                condition = replace_inputs(branch.condition, partial(self._as_stored, other))
                outside = OutsideBranch(decider.id, condition, tuple(ids))
                self._fusions[other.id].branches.append(outside)
        if own and not set(own.ids).issuperset(targets):
            self._fusions[own.id].can_skip = True
        return Branch(branch.condition, tuple(targets)) if targets else None

    def _merged(self, fused: FusedTask) -> TaskPlan:
        """Return the one task that Airflow runs for these steps."""
        first, fusion = self._steps.tasks[fused.ids[0]], self._fusions[fused.id]
        task = replace(
            first,
            options=_options(fused),
            option_sites={k: v for step in fused.steps for k, v in step.option_sites.items()},
            upstream=self._airflow_ids(fused.upstream),
            branches=(),
            guards=(),
            fusion=fusion,
            batch=fused.batch,
            concurrency=1,
        )
        if not fused.group:
            return task
        if fused.optional_upstream:
            task.options["trigger_rule"] = "all_done"
            fusion.upstreams = {id: self._upstream(fused, id) for id in fused.upstream}
        each = first.for_each
        return replace(
            task,
            id=fused.id,
            body=STEPS,
            inputs={each.name: Item(each.item.source)} if each and fused.for_each else {},
            input_sites={},
            role="work",
            added=False,
            group=fused.group.parent,
            site=fused.site,
            for_each=each if fused.per_item and not fused.for_each else None,
            loop=None if first.loop and first.loop.gate in fused.ids else first.loop,
            gate=None,
            fused=None,
        )

    def _upstream(self, fused: FusedTask, id: str) -> OutsideUpstream:
        each, owner = fused.steps[0].for_each, self._owners.get(id)
        same_item = bool(each and id in each.members)
        skips = _skipped_steps(owner, same_item) if owner and owner.hides_skips else None
        return OutsideUpstream(self._airflow_id(id), same_item, skips)

    def _pass_on_skips(self, fused: FusedTask, tasks: dict[str, TaskPlan]) -> None:
        """Make the task skip the followers of a skipped step, even if the task succeeds."""
        fusion = self._fusions[fused.id]
        for id, awaited in fused.followers.items() if fused.hides_skips else ():
            follower = tasks[self._airflow_id(id)]
            if follower.trigger_rule in _SKIPPED_BY_ANY_SKIP:
                fusion.strict_followers.setdefault(follower.id, []).extend(awaited)
                fusion.can_skip = True
        # A skip is lost when the follower of a mapped task is cleared and, before Airflow 3.4,
        # when the follower is already expanded. So those followers also check for themselves.
        for id, awaited in fusion.strict_followers.items():
            follower, each = tasks[id], tasks[id].for_each
            if fused.per_item or each or follower.is_mapped:
                skips = _skipped_steps(fused, bool(each and fused.id in each.members))
                follower.guards += (NoneSkipped(skips, tuple(awaited)),)
        for branch in (branch for id in fused.ids for branch in self._steps.tasks[id].branches):
            for target in (tasks[id] for id in branch.task_ids if id not in fused.ids):
                if target.for_each or target.is_mapped:
                    target.guards += (
                        replace_inputs(branch.condition, partial(self._as_stored, None)),
                    )


def _single_task_before(tasks: dict[str, TaskPlan], id: str) -> str | None:
    """Return the nearest task above `id` that has exactly one instance."""
    pending, seen = [id], {id}
    for task in map(tasks.__getitem__, pending):
        by_factory = isinstance(task.body, OperatorBody) and task.body.mapped_by_factory
        if task.id != id and not (task.is_mapped or task.for_each or task.loop or by_factory):
            return task.id
        pending += [other for other in task.upstream if other not in seen]
        seen.update(task.upstream)
    return None


def _in_order(plan: DagPlan, tasks: dict[str, TaskPlan]) -> DagPlan:
    """Return `plan` with these tasks in place of its own."""
    upstream = {id: task.upstream for id, task in tasks.items()}
    downstream = downstream_of(upstream)
    place = {id: index for index, id in enumerate(tasks)}
    # A task that was added for another stays beside it, and so inside the same loop.
    written = sorted(tasks, key=lambda id: min(map(place.__getitem__, [id, *downstream[id]])))
    order = upstreams_first(written, upstream, downstream)
    return replace(plan, tasks={id: tasks[id] for id in order}, downstream=downstream)


def _skipped_steps(fused: FusedTask, same_item: bool) -> Result:
    many = fused.per_item and not same_item
    select: Any = "this_item" if same_item else "whole"
    return Result(fused.id, mapped=many, select=select, key=SKIPPED_STEPS_KEY, batched=many)


def _options(fused: FusedTask) -> dict[str, Any]:
    """Return the Airflow task's options. It is retried only if its process dies."""
    written = [step for step in fused.steps if not step.added] or fused.steps
    options = {k: v for k, v in written[0].options.items() if k not in fusing_rules.STEP_OPTIONS}
    most = max(written, key=lambda step: step.options.get("retries", -1)).options
    kept = [*fusing_rules.RETRY_OPTIONS]
    if not fused.group:
        kept += ["trigger_rule", "doc_md", "task_display_name", "do_xcom_push"]
    options |= {name: most[name] for name in kept if name in most}
    for name in ("inlets", "outlets"):
        if assets := {asset: None for step in written for asset in step.options.get(name, ())}:
            options[name] = list(assets)
    if fused.group:
        steps = "\n".join(f"1. `{id}`" for id in fused.ids)
        options["doc_md"] = fused.group.options.get("doc_md", f"Runs these steps:\n\n{steps}")
        if "display_name" in fused.group.options:
            options["task_display_name"] = fused.group.options["display_name"]
    return options
