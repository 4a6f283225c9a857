"""A provider's operator, made for its place in the graph. Airflow runs it as it does any other."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._execution.host import Outcome
from dagwire._execution.signals import Fail, Skip
from dagwire._model.operator import OperatorBody, WiredInput
from dagwire._model.plan import CALLBACK_OPTIONS, OutcomeState
from dagwire._model.refs import Uncopied
from dagwire._problems import DagError, Problem, problem_from_exception
from dagwire.airflow._task import attempt_at
from dagwire.airflow._versions import exceptions

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan


def provider_operator(
    task: TaskPlan, body: OperatorBody, settings: dict[str, Any], stage: sdk.DAG
) -> sdk.BaseOperator:
    """With the Dag's defaults and the task's options, but still under the lambda's own id."""
    feed = _Feed(task)
    try:
        with stage:
            operator = body.factory(*(WiredInput(name, feed.values) for name in body.names))
    except Exception as error:
        raise DagError([problem_from_exception(error, "making the operator", task.site)]) from None

    # As for a method: the call site beats the lambda, which beats task_defaults.
    applied = task.options.keys() - (body.written - task.own_options)
    if problem := _refusal(task, operator, applied):
        raise DagError([problem])
    for name, value in settings.items():
        if name in applied or name not in task.options:
            _configure(operator, name, value)
    for state, name in CALLBACK_OPTIONS.items():
        if name in applied:
            setattr(operator, name, [*getattr(operator, name), _callback(task, state)])
    if task.guards or task.params:
        operator._pre_execute_hook = _before(feed, operator._pre_execute_hook)
    return operator  # type: ignore[no-any-return]


def _refusal(task: TaskPlan, operator: object, applied: set[str]) -> Problem | None:
    if not isinstance(operator, sdk.BaseOperator):
        message = f"the lambda must return an operator, not {type(operator).__name__}"
        return Problem(message, task.site)
    if "retry_policy" in applied:
        return Problem(
            f"{task.id!r} is a provider operator, which dagwire's retry_policy cannot steer",
            task.option_sites["retry_policy"],
            fix="write the policy on your own tasks, or give the operator one of Airflow's",
        )
    if operator.start_from_trigger and (task.inputs or task.guards):
        return Problem(
            f"{task.id!r} starts in the triggerer, which cannot read its inputs or its when()",
            task.site,
            fix="leave out start_from_trigger",
        )
    return None


def _configure(operator: sdk.BaseOperator, name: str, value: Any) -> None:
    if name in ("inlets", "outlets"):
        value = [*getattr(operator, name), *value]
    elif name == "trigger_rule":
        value = sdk.TriggerRule(value)
    setattr(operator, name, value)


class _Feed(Uncopied):
    """The operator's inputs, read once for each attempt."""

    def __init__(self, task: TaskPlan) -> None:
        self._task = task
        self._read_for: object = None
        self._values: dict[str, Any] = {}

    def values(self, context: Any) -> dict[str, Any]:
        if self._read_for is not context["ti"]:
            try:
                self._values = attempt_at(self._task, context).arguments()
            except Skip as why:
                raise exceptions.AirflowSkipException(str(why)) from None
            except Fail as why:
                raise exceptions.AirflowFailException(str(why)) from None
            self._read_for = context["ti"]
        return self._values


def _before(feed: _Feed, own: Callable[[Any], object] | None) -> Callable[[Any], object]:
    def check_conditions_and_params(context: Any) -> object:
        feed.values(context)
        return own and own(context)

    return check_conditions_and_params


def _callback(task: TaskPlan, state: OutcomeState) -> Callable[[Any], None]:
    def call_back(context: Any) -> None:
        attempt_at(task, context).call_back(Outcome(state, error=context.get("exception")))

    return call_back
