"""Gives a running operator the values of its inputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from airflow import sdk
from msgspec.structs import replace

from dagwire._execution.attempt import Attempt
from dagwire._execution.signals import Fail, Skip
from dagwire._model.inputs import RESULT_KEY, Constant, Input, PathStep, Result
from dagwire._model.operator import OperatorBody
from dagwire._values.codec import ValueMismatchError
from dagwire._values.notes import plain_copy
from dagwire.airflow._task import attempt_at, task_plans
from dagwire.airflow._versions import exceptions

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan

MACRO = "dagwire_input"
"""The name of `input_in_template` in the Dag's templates."""

_last_read: list[tuple[object, Attempt, dict[str, Any]]] = []
"""The task instance that last read its inputs, and what it got. An attempt reads them once."""


def input_value(context: Mapping[str, Any], name: str, steps: tuple[PathStep, ...]) -> Any:
    """Return an input of the running operator as plain JSON, or the part that `steps` lead to."""
    ti = context["ti"]
    plans = task_plans(ti.task.dag)
    task = plans[ti.task.task_id]
    source = task.inputs[name]
    if isinstance(source, Result) and source.foreign and (steps or _is_untyped(source, plans)):
        # Between two operators this is Airflow's own XComArg, so `x["key"]` names an XCom.
        if not steps or not isinstance(steps[0].key, str):
            steps = (PathStep(RESULT_KEY, False), *steps)
        pulled = sdk.XComArg(ti.task.dag.get_task(source.task_id), steps[0].key).resolve(context)
        return _followed(pulled, steps[1:], name)
    attempt, values = read_inputs(context)
    assert isinstance(task.body, OperatorBody)
    if part := task.body.item_parts.get((name, steps)):
        return plain_copy(attempt._resolver.resolve(replace(part, source=source)))
    return _followed(values[name], steps, name)


def input_in_template(ti: Any, name: str, *steps: tuple[Any, bool]) -> Any:
    """Return the value of an input that the factory put into text."""
    return input_value(ti.get_template_context(), name, tuple(PathStep(*step) for step in steps))


def read_inputs(context: Mapping[str, Any]) -> tuple[Attempt, dict[str, Any]]:
    """Check the params and the task's `when`, then fetch its inputs."""
    ti = context["ti"]
    if not _last_read or _last_read[0][0] is not ti:
        plans = task_plans(ti.task.dag)
        task = plans[ti.task.task_id]
        inputs = {k: v for k, v in task.inputs.items() if not _is_untyped(v, plans)}
        # With no inputs at all, the executor would look for a stub's arguments.
        inputs = dict.fromkeys(task.inputs, Constant(None)) | inputs
        attempt = attempt_at(replace(task, inputs=inputs), context)
        try:
            _last_read[:] = [(ti, attempt, attempt.arguments())]
        except Skip as why:
            raise exceptions.AirflowSkipException(str(why)) from None
        except Fail as why:
            raise exceptions.AirflowFailException(str(why)) from None
    return _last_read[0][1:]


def _is_untyped(source: Input, plans: Mapping[str, TaskPlan]) -> bool:
    """Return whether this is the result of an operator that has no `returns=`."""
    body = plans[source.task_id].body if isinstance(source, Result) else None
    return isinstance(body, OperatorBody) and not body.declares_result


def _followed(value: Any, steps: tuple[PathStep, ...], name: str) -> Any:
    try:
        for step in steps:
            value = value[step.key]
    except (LookupError, TypeError) as error:
        path = "".join(map(str, steps))
        raise ValueMismatchError(f"the input {name!r} has no `{path}`: {error!r}") from None
    return value
