"""Inputs and items that a factory gives to `BaseOperator`'s own arguments, such as `params`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from typing import Any

from airflow.sdk.bases import operator as operator_module

from dagwire._problems import DagError, Problem
from dagwire._sites import CallSite, caller, is_our_frame, is_users
from dagwire.airflow._stage import Stage
from dagwire.airflow._wired import WiredItem, inputs_in, with_items_replaced

_READ_BY_THE_SCHEDULER = (
    *("task_id", "pool", "pool_slots", "queue", "priority_weight", "weight_rule", "executor"),
    *("executor_config", "trigger_rule", "retries", "depends_on_past", "wait_for_downstream"),
    *("max_active_tis_per_dag", "max_active_tis_per_dagrun", "start_date", "end_date"),
)


@contextmanager
def inputs_in_options(trial: Stage) -> Iterator[None]:
    """Look at each constructor's arguments in this block, before Airflow checks them.

    `params` that hold an input are kept out of the constructor, which accepts only JSON there, and
    become the stage's `wired_params`. An item in an option of the scheduler's is refused.
    """
    merge = operator_module.get_merged_defaults

    def has_item(value: object) -> bool:
        return any(isinstance(wired, WiredItem) for wired in inputs_in(value, trial.parameters))

    def looking_first(*, task_params: Any, **others: Any) -> Any:
        constructor = sys._getframe(1).f_locals
        fields = getattr(constructor.get("self"), "template_fields", ())
        for name in _READ_BY_THE_SCHEDULER:
            if name not in fields and has_item(constructor.get("kwargs", {}).get(name)):
                message = f"{name} cannot come from an item: Airflow gives every instance the same"
                fix = "write one value, or map one task for each value over its own list"
                raise DagError([Problem(message, _users_call().argument(name), fix=fix)])
        if trial.has_items and "kwargs" in constructor:
            # The outermost constructor comes first. It may go on to change a list that it is given.
            given = with_items_replaced(constructor["kwargs"], lambda value: value)
            trial.first_arguments.setdefault(id(constructor.get("self")), given)
        if inputs_in(task_params, trial.parameters):
            trial.wired_params, task_params = task_params, None
        return merge(task_params=task_params, **others)

    vars(operator_module)["get_merged_defaults"] = looking_first
    try:
        yield
    finally:
        vars(operator_module)["get_merged_defaults"] = merge


def _users_call() -> CallSite:
    """Return the user's nearest call. Airflow's constructors lie between it and this one."""
    for frame, _ in walk_stack(sys._getframe()):
        if is_users(frame.f_code.co_filename) and not is_our_frame(frame):
            return CallSite(frame.f_code, frame.f_lasti)
    return caller()
