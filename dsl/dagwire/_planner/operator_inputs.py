"""Plans an operator's inputs, with the lists that Airflow expands and the fields of their items."""

from __future__ import annotations

from typing import Any

from dagwire._model.defs import TaskDef
from dagwire._model.inputs import Input, Item, Part
from dagwire._model.operator import OperatorBody
from dagwire._model.refs import Each, PartRef, Ref
from dagwire._planner.arguments import InputPlanner
from dagwire._planner.ref_types import NOTHING, Typed, is_list, typed_part
from dagwire._problems import Problem, report
from dagwire._values.assignable import element_types
from dagwire._values.types import is_anything


def plan_operator_input(argument: InputPlanner, task: TaskDef, name: str, value: object) -> Input:
    """Return the input for one parameter of an operator's factory."""
    assert isinstance(task.body, OperatorBody)
    if isinstance(value, Each):
        if value._batch is not None or value._concurrency != 1:
            message = "an operator takes one item, so it cannot have batch= or concurrency="
            report(Problem(message, task.site, fix="limit it with max_active_tis_per_dag"))
        _type_item_parts(argument, task, name, value)
        return argument.plan_each(value, Any, task)
    if name in task.body.expanded_inputs:
        # The operator takes the whole list, which must be one that Airflow can count.
        item = argument.plan_each(Each(value), Any, task)
        return item.source if isinstance(item, Item) else item
    return argument.plan(value, Any)


def _type_item_parts(argument: InputPlanner, task: TaskDef, name: str, each: Each[object]) -> None:
    """Check each `row.field` that the factory reads against the type of the list's items."""
    body = task.body
    assert isinstance(body, OperatorBody)
    paths = [steps for input_name, steps in body.item_parts if input_name == name]
    if not paths or not isinstance(each._source, Ref):
        return
    whole = argument.typed(each._source).type
    element, *others = element_types(whole) if is_list(whole) else [Any]
    if not others and not is_anything(element):
        for steps in paths:
            read = PartRef(each._source, steps, task.site)
            part = typed_part(read, Typed(NOTHING, element)).source
            body.item_parts[name, steps] = part if isinstance(part, Part) else None
