"""A Dag of one task, whose arguments a test gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MethodType
from typing import Any

from msgspec.structs import replace

from dagwire._memory.results import RunResult
from dagwire._model.body import Body, body_of
from dagwire._model.defs import DagDef, TaskDef
from dagwire._model.inputs import Input, Result
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._model.signature import Signature
from dagwire._problems import DagError, Problem, did_you_mean
from dagwire._registry import plan_of
from dagwire._sites import caller
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.types import type_name
from dagwire._wiring import classes
from dagwire._wiring.methods import task_methods, wirings


def plan_around(function: Callable[..., Any], arguments: Mapping[str, object]) -> DagPlan:
    """Return a plan whose last task is `function`. Raises DagError if the arguments do not fit.

    Each argument is the result of a task before it, so that it crosses an edge as in a run.
    """
    if not callable(function) or isinstance(function, type):
        message = f"expected a task's method, such as Sales.total, or a function, not {function!r}"
        raise DagError([Problem(message, caller())])
    body = body_of(function)
    if problems := body.problems() or _argument_problems(body, arguments):
        raise DagError(problems)
    plan, task = _as_declared(body)
    senders = {
        name: TaskPlan(dag_id=plan.id, id=f"the argument {name}", body=_giving(body, name, value))
        for name, value in arguments.items()
    }
    inputs: dict[str, Input] = {
        name: Result(senders[name].id) for name in body.signature.data if name in senders
    }
    ids = tuple(sender.id for sender in senders.values())
    # Its place in the graph does not count here, so it runs whatever its trigger rule is.
    options = {name: value for name, value in task.options.items() if name != "trigger_rule"}
    alone = TaskPlan(
        dag_id=plan.id, id=task.id, body=body, options=options, inputs=inputs, upstream=ids
    )
    return replace(
        plan,
        params=None,
        tasks={each.id: each for each in (*senders.values(), alone)},
        downstream={id: [alone.id] for id in ids} | {alone.id: []},
        lowered=None,
    )


def refuse_unfit_arguments(plan: DagPlan, result: RunResult) -> None:
    """Raise DagError if an argument of `plan_around` could not be sent as its parameter's type."""
    *senders, _ = result.tasks.items()
    problems = []
    for id, sent in senders:
        if sent.error:
            wanted = type_name(plan.tasks[id].body.signature.returns)
            why = sent.error.reason if isinstance(sent.error, ValueMismatchError) else sent.error
            problems.append(Problem(f"{id} does not fit {wanted}: {why}", caller()))
    if problems:
        raise DagError(problems)


def _argument_problems(body: Body, arguments: Mapping[str, object]) -> list[Problem]:
    if not isinstance(arguments, Mapping):
        return [Problem("give the arguments as a dict, by parameter name", caller())]
    data = body.signature.data
    problems = [
        Problem(f"{body.name}() takes no argument {name!r}", caller(), fix=did_you_mean(name, data))
        for name in arguments
        if name not in data
    ]
    missing = [name for name, each in data.items() if not (name in arguments or each.has_default)]
    return problems + [Problem(f"{body.name}() needs {name!r}", caller()) for name in missing]


def _as_declared(body: Body) -> tuple[DagPlan, TaskPlan]:
    """Return the task with its id and options, and its Dag. A plain function has a Dag made up."""
    owner, function = body.owner, body.function
    if isinstance(function, MethodType):
        holder, function = function.__self__, function.__func__
        owner = holder if isinstance(holder, type) else type(holder)
    in_dag = owner is not None and classes.is_dag_class(owner)
    if owner and in_dag and wirings(owner):
        plan = plan_of(owner)
        for task in plan.tasks.values():
            if task.body.function in (function, body.function):
                return plan, task
    dag = DagDef(classes.dag_id_of(owner) if owner and in_dag else "test")
    method = task_methods(owner).get(body.name) if owner else None
    task_def = TaskDef(method.id if method else "task", Body(_nothing, None, body.name))
    task_def._options.values.update(method.options.values if method else {})
    dag.add_task(task_def)
    plan = plan_of(dag)
    return plan, next(iter(plan.tasks.values()))


def _nothing() -> None:
    """Stand for a task's body while its options are planned."""


def _giving(receiver: Body, name: str, value: object) -> Body:
    body = Body(lambda: value, None, name)
    body.signature = Signature((), {}, receiver.signature.data[name].type)
    return body
