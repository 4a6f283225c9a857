"""Gives a Dag's store to its tasks, and reports a Dag that needs one and has none."""

from __future__ import annotations

from collections.abc import Iterator

from dagwire._execution.tables.task_store import NO_STORE_FIX
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan
from dagwire._problems import Problem, Remark
from dagwire._values.codec import codec_for
from dagwire._values.types import type_name


def give_store(plan: DagPlan) -> None:
    """Tell every task and every step where the Dag's store is."""
    tasks = [*plan.tasks.values(), *plan.on_airflow.tasks.values()]
    steps = next((task.fusion.dag.tasks.values() for task in tasks if task.fusion), ())
    for task in (*tasks, *steps):
        task.store = plan.options.get("store")


def missing_store(plan: DagPlan) -> Iterator[Problem]:
    """Yield a problem if the Dag cannot run on Airflow without a store. A local run needs none."""
    if plan.options.get("store"):
        return
    for task in plan.tasks.values():
        returns = task.body.signature.returns
        if not isinstance(task.body, OperatorBody) and codec_for(returns).needs_store:
            message = (
                f"Dag {plan.id!r} needs a store on Airflow, because task {task.id!r} returns "
                f"{type_name(returns)}"
            )
            remark = Remark(f"{task.body.name}() is declared", task.body.site)
            yield Problem(message, plan.site, (remark,), NO_STORE_FIX)
            return
