"""Turns a DagDef into a DagPlan, or reports every reason why it cannot."""

from __future__ import annotations

import dataclasses
import inspect
from datetime import datetime

from msgspec.structs import replace

from dagwire._execution.conf import default_of
from dagwire._gc import collector_paused
from dagwire._model.defs import DagDef, GroupDef
from dagwire._model.plan import DagPlan, GroupPlan, Link, ParamsPlan
from dagwire._planner import rules
from dagwire._planner.asset_uses import AssetUses
from dagwire._planner.blocks import with_blocks_together
from dagwire._planner.calls import plan_inputs
from dagwire._planner.column_limits import column_problems
from dagwire._planner.cron import cron_problems
from dagwire._planner.defeated_rules import defeated_rule_problems
from dagwire._planner.draft import Draft
from dagwire._planner.edges import Edges
from dagwire._planner.expansions import Expansions
from dagwire._planner.group_cycles import refuse_group_cycles
from dagwire._planner.lowering import lower
from dagwire._planner.options import dag_options, with_doc_read
from dagwire._planner.order import a_cycle, cycle_text, downstream_of, upstreams_first
from dagwire._planner.stores import give_store
from dagwire._planner.teardowns import hold_back_teardowns
from dagwire._problems import Problem, collecting, report
from dagwire._values.codec import UnsupportedTypeError, ValueMismatchError, codec_for
from dagwire._values.jsonb import storable_text
from dagwire._values.plain_json import to_equal_json
from dagwire._values.types import field_types


def plan_dag(dag: DagDef) -> DagPlan | None:
    """Check a Dag and return its plan.

    Raises DagError. Inside `collecting()` it records the problems, and returns None.
    """
    if dag._plan is None:
        with collector_paused(), collecting() as problems:
            plan = _plan(dag, problems)
            if not problems:
                lower(plan)
                give_store(plan)
        if problems:
            report(*problems)
        else:
            dag._plan = plan
    return dag._plan


def _plan(dag: DagDef, problems: list[Problem]) -> DagPlan:
    draft = Draft(dag, _params(dag))
    for definition in (dag, *dag._groups, *dag._tasks):
        report(*definition._problems)
    options = with_doc_read(dag_options(dag), dag._options.sites)
    report(*rules.dag_problems(dag, options, draft.params), *cron_problems(dag))
    for task in dag._tasks:
        report(*task.body.problems(), *rules.task_id_problems(task))
        draft.add(task)
    draft.expansions = Expansions(draft)
    for task in draft.plans:
        if not task._added:
            plan_inputs(draft, task)
    draft.expansions.plan_inputs()
    edges = Edges(draft)
    edges.add_all()
    edges.links.update(dict.fromkeys(draft.expansions.complete()))
    links = [*edges.links, *(Link(a.id, b.id, label) for a, b, label in dag._drawn)]
    hold_back_teardowns(draft, links)
    report(*rules.group_problems(draft))
    for plan in draft.tasks.values():
        plan.upstream = tuple(draft.upstream[plan.id])
        report(*rules.task_problems(draft, plan))
    downstream = downstream_of(draft.upstream)
    tasks = {id: draft.tasks[id] for id in _order(draft, downstream)}
    if not problems:  # Another mistake could leave an edge out, or be this same cycle.
        refuse_group_cycles(draft, links)
        report(*defeated_rule_problems(tasks, downstream))
    doc = dag.source and vars(dag.source).get("__doc__")
    whole = DagPlan(
        id=dag.id,
        options=options,
        timezone=dag.options.get("timezone") or _zone_of(options.get("start_date")),
        params=draft.params,
        tasks=tasks,
        downstream=downstream,
        groups={group.id: _group(draft, group) for group in dag._groups},
        links=links,
        doc=storable_text(inspect.cleandoc(doc)) if doc else None,
        site=dag.site,
        option_sites={**dag._options.sites},
    )
    if len(tasks) == len(draft.tasks):
        report(*column_problems(whole), *AssetUses().add(whole))
    return whole


def _group(draft: Draft, group: GroupDef) -> GroupPlan:
    options = with_doc_read(group._options.values, group._options.sites)
    plan = GroupPlan(group.id, group.name, group.group_id, options, group._template)
    first = draft.plans[group._members[0]] if group._members else None
    each, loop = (first.for_each, first.loop) if first else (None, None)
    return replace(
        plan,
        for_each=each if each and each.group == group.id else None,
        loop=loop if loop and loop.group == group.id else None,
        fused=group.fused and first is not None,
        site=group.site,
    )


def _order(draft: Draft, downstream: dict[str, list[str]]) -> list[str]:
    """Return the task ids in running order, and report a cycle."""
    written = {
        plan.id: None
        for task in draft.plans.values()
        for plan in (*draft.added.get(task.id, ()), task)
    }
    order = upstreams_first(list(written), draft.upstream, downstream)
    if len(order) < len(written):
        cycle = a_cycle(draft.upstream, order)
        message = f"Dag {draft.dag.id!r} has a cycle: {cycle_text(cycle)}"
        report(Problem(message, draft.tasks[cycle[0]].site, fix="remove one of these edges"))
        return order
    return with_blocks_together(draft, order)


def _params(dag: DagDef) -> ParamsPlan | None:
    """Return the class and the defaults of the Dag's params, and report a default that changes."""
    written = dag.options.get("params")
    if written is None:
        return None
    cls, site = (
        written if isinstance(written, type) else type(written),
        dag._options.sites["params"],
    )
    try:
        if codec_for(cls).needs_store:
            raise UnsupportedTypeError("a table, an array or a File can only come from a task")
    except UnsupportedTypeError as error:
        report(Problem(f"{cls.__name__} cannot be the Dag's params: {error}", site))
        return None
    types, defaults, exact = field_types(cls), {}, {}
    for field in dataclasses.fields(cls):
        default = default_of(written, field)
        if default is not dataclasses.MISSING:
            try:
                defaults[field.name] = to_equal_json(default, types[field.name])
                exact[field.name] = codec_for(types[field.name]).encode_with_classes(default)
            except ValueMismatchError as error:
                report(
                    Problem(f"the default of the param {field.name!r} does not fit: {error}", site)
                )
    return ParamsPlan(cls, defaults, exact)


def _zone_of(moment: datetime | None) -> str | int:
    """Return the name of the date's zone, or else its offset in seconds."""
    if moment is None:
        return "UTC"
    offset = moment.utcoffset()
    return rules.iana_name(moment) or (int(offset.total_seconds()) if offset else "UTC")
