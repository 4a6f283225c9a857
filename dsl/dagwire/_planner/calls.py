"""Matches a task's written inputs to its parameters."""

from __future__ import annotations

from typing import Any

from dagwire._model.defs import TaskDef
from dagwire._model.inputs import upstream_ids
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import TaskPlan
from dagwire._model.refs import Each
from dagwire._planner.arguments import InputPlanner, called
from dagwire._planner.draft import Draft
from dagwire._planner.operator_inputs import plan_operator_input
from dagwire._problems import Problem, Remark, did_you_mean, report
from dagwire._sites import Site


def plan_inputs(draft: Draft, task: TaskDef) -> None:
    """Give the task's plan an input for each wired parameter, and the edges that those need."""
    plan, signature, name = draft.plans[task], task.body.signature, called(task)
    given = _by_parameter(task)
    for position, parameter in enumerate(signature.data.values()):
        if parameter.name not in given:
            if not parameter.has_default and not signature.faults:
                report(
                    Problem(
                        f"{name} needs an input for {parameter.name!r}",
                        task._inputs_site,
                        (Remark("it is declared", task.body.site_of(parameter.name)),),
                        f"wire it: .inputs({parameter.name}=...)",
                    )
                )
            continue
        site = task._inputs_site.argument(parameter.name, position)
        argument = InputPlanner(draft, plan.id, name, parameter.name, site)
        value, wanted = given[parameter.name], parameter.type
        if signature.task_input and isinstance(value, dict):
            wanted = dict[str, Any]  # Its keys are matched to the fields when the task runs.
        if isinstance(task.body, OperatorBody):
            source = plan_operator_input(argument, task, parameter.name, value)
        elif isinstance(value, Each):
            source = argument.plan_each(value, wanted, task)
            _take_batching(plan, value, site)
        else:
            source = argument.plan(value, wanted)
        plan.inputs[parameter.name] = source
        plan.input_sites[parameter.name] = site
        draft.link(upstream_ids(source), plan.id)


def _take_batching(plan: TaskPlan, each: Each[object], site: Site) -> None:
    """Give the task the `batch` and `concurrency` of one of its lists."""
    for name, value, unset in (("batch", each._batch, None), ("concurrency", each._concurrency, 1)):
        if value == unset:
            continue
        if getattr(plan, name) not in (unset, value):
            message = f"{plan.id!r} has one {name} for all of its lists, but is given two"
            report(Problem(message, site, fix=f"write {name}= on one each() only"))
        setattr(plan, name, value)


def _by_parameter(task: TaskDef) -> dict[str, object]:
    data, site = task.body.signature.data, task._inputs_site
    positional = [name for name, parameter in data.items() if not parameter.keyword_only]
    if len(task._positional) > len(positional):
        message = (
            f"{called(task)} takes {len(positional)} input(s) by position, "
            f"but got {len(task._positional)}"
        )
        report(Problem(message, site.argument(position=len(positional))))
    given = dict(zip(positional, task._positional, strict=False))
    for name in task._keywords:
        if name not in data:
            message = f"{called(task)} has no data parameter {name!r}"
            report(Problem(message, site.argument(name), fix=did_you_mean(name, data)))
        elif name in given:
            report(Problem(f"{called(task)} got {name!r} twice", site.argument(name)))
    return given | task._keywords
