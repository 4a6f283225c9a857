"""Moves a factory's operator into the real Dag, where Airflow runs it as it does any other."""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.sdk.bases.operator import get_merged_defaults

from dagwire._execution.services import Outcome
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import CALLBACK_OPTIONS, OutcomeState
from dagwire._problems import DagError, Problem
from dagwire.airflow._expanding import connected, expanded_inputs
from dagwire.airflow._feeding import MACRO, input_in_template, read_inputs
from dagwire.airflow._settings import OPERATOR_DEFAULTS, apply_settings, setting_of, task_settings
from dagwire.airflow._stage import StagedOperator, clone
from dagwire.airflow._task import attempt_at
from dagwire.airflow._wired import with_items_replaced

if TYPE_CHECKING:
    from dagwire._model.plan import GroupPlan, TaskPlan


def place_operator(task: TaskPlan, dag: sdk.DAG, group: sdk.TaskGroup) -> Any:
    """Add the task's operator to the Dag, with the plan's id and options and no edges yet."""
    assert isinstance(task.body, OperatorBody) and isinstance(task.body.staged, StagedOperator)
    staged = task.body.staged
    # The first Dag gets the very object that the factory made, and a later one gets a copy.
    operator, staged.operator = staged.operator, clone(staged.operator)
    if problem := _refusal(task, operator):
        raise DagError([problem])
    _apply_late_defaults(operator, staged, dag)
    apply_settings(operator, _settings(task, staged, dag, operator))
    _rename_in_templates(operator, staged, dag)
    _inherit_params(operator, dag)
    staged.stage.pass_changes_to(dag)
    if task.inputs:
        dag.user_defined_macros = {MACRO: input_in_template, **(dag.user_defined_macros or {})}

    move_operator(operator, task.id, dag, group)
    if operator.is_mapped:
        expand_input = connected(operator._get_specified_expand_input(), task, dag)
        setattr(operator, operator._expand_input_attr, expand_input)
    for outer in operator.iter_mapped_task_groups() if task.body.mapped_by_factory else ():
        if all(
            wired._parameter.name in task.inputs for wired in expanded_inputs(outer._expand_input)
        ):
            outer._expand_input = connected(outer._expand_input, task, dag)
    return operator


def _inherit_params(operator: Any, dag: sdk.DAG) -> None:
    """Give the operator the Dag's params under its own, as its constructor would have."""
    # An operator that asks a person keeps only its own, because they are the fields of its form.
    if not hasattr(type(operator), "serialized_params"):
        _, operator.params = get_merged_defaults(dag, None, deepcopy(operator.params), None)


def move_operator(operator: Any, task_id: str, dag: sdk.DAG, group: sdk.TaskGroup) -> None:
    """Add an operator that was made for another place to the Dag, with this id and no edges."""
    place: dict[str, object] = {"task_id": task_id, "task_group": None, "upstream_task_ids": set()}
    place |= {"downstream_task_ids": set(), "dag" if operator.is_mapped else "_dag": None}
    for name, value in place.items():
        object.__setattr__(operator, name, value)  # Airflow's setters refuse a move.
    group.add(operator)
    dag.add_task(operator)
    if not operator.is_mapped:
        operator._BaseOperator__init_kwargs.update(dag=dag, task_group=group)


def place_group(group: GroupPlan, dag: sdk.DAG, parent: sdk.TaskGroup) -> sdk.TaskGroup:
    """Add an empty copy of a factory's group to the Dag. It keeps its class and its colours."""
    copy: sdk.TaskGroup = clone(group.template)
    place: dict[str, object] = {"dag": dag, "parent_group": parent, "children": {}}
    place["used_group_ids"] = parent.used_group_ids
    for side in ("upstream", "downstream"):
        place |= {f"{side}_task_ids": set(), f"{side}_group_ids": set()}
    for name, value in place.items():
        object.__setattr__(copy, name, value)
    parent.add(copy)
    parent.used_group_ids.update((group.id, copy.upstream_join_id, copy.downstream_join_id))
    return copy


def _refusal(task: TaskPlan, operator: Any) -> Problem | None:
    if "retry_policy" in task.options:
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


def _settings(
    task: TaskPlan, staged: StagedOperator, dag: sdk.DAG, operator: Any
) -> dict[str, Any]:
    """Return the settings to change.

    The call site's options win over the factory's, and the factory's win over the Dag's defaults.
    """
    defaults = {k: v for k, v in dag.default_args.items() if k in OPERATOR_DEFAULTS}
    settings = {k: v for k, v in defaults.items() if k not in staged.stage.default_args}
    settings |= task_settings(task, staged.stage.default_args | defaults | _cancelled(task))
    for state, name in CALLBACK_OPTIONS.items():
        if task.options.get(name):
            settings[name] = [_callback(task, state)]
    own = {name for name in task.own_options if task.option_sites.get(name) != staged.made_at}
    own.update(task.options.get("airflow", ()), ["trigger_rule"] * task.is_teardown)
    settings = {k: v for k, v in settings.items() if k in own or k not in staged.written}
    for name in settings.keys() & staged.written:
        if settings[name] is setting_of(operator, name, None):
            del settings[name]
    for name in settings.keys() & staged.written & {"inlets", "outlets"}:
        settings[name] = [*getattr(operator, name), *settings[name]]
    # A mapped operator's arguments are stored with the Dag, so it gets a hook only when needed.
    if task.guards or (task.params and not operator.is_mapped):
        hook = operator.partial_kwargs.get("pre_execute") if operator.is_mapped else None
        hook = settings.get("pre_execute", getattr(operator, "_pre_execute_hook", hook))
        settings["pre_execute"] = _checking_first(hook)
    return settings


def _cancelled(task: TaskPlan) -> dict[str, None]:
    """Return the options that were written as None, to take away the factory's value."""
    return dict.fromkeys(task.own_options - task.options.keys())


def _apply_late_defaults(operator: Any, staged: StagedOperator, dag: sdk.DAG) -> None:
    """Give the constructor the `default_args` that were not known when the factory ran.

    The factory cannot run again, since its variables may have changed. So the class is called with
    and without those defaults, and the operator takes each attribute that they change.
    """
    known = staged.stage.default_args
    late = {k: v for k, v in dag.default_args.items() if k not in (*known, *OPERATOR_DEFAULTS)}
    if staged.arguments is None or not late:
        return
    without = vars(staged.made_again(known))
    for name, value in vars(staged.made_again(known | late)).items():
        if not name.startswith("_BaseOperator") and without.get(name, without) != value:
            vars(operator)[name] = value


def _rename_in_templates(operator: Any, staged: StagedOperator, dag: sdk.DAG) -> None:
    """Correct the ids in the `xcom_pull` that an XComArg wrote when it was put into text."""
    pull = re.compile(f"task_ids='([^']+)', dag_id='{re.escape(staged.stage.dag_id)}'")

    def final(match: re.Match[str]) -> str:
        sibling = staged.sibling_ids.get(match[1])
        return f"task_ids='{sibling.id if sibling else match[1]}', dag_id='{dag.dag_id}'"

    def renamed(value: object) -> object:
        return pull.sub(final, value) if type(value) is str else value

    values = operator.partial_kwargs if operator.is_mapped else vars(operator)
    for field in values.keys() & set(operator.template_fields):
        values[field] = with_items_replaced(values[field], renamed)


def _checking_first(hook: Callable[[Any], object] | None) -> Callable[[Any], object]:
    def check_conditions_and_params(context: Any) -> object:
        read_inputs(context)
        return hook and hook(context)

    if hook:  # Airflow stores a hook's source, and the user's own is the one worth storing.
        vars(check_conditions_and_params)["__wrapped__"] = hook
    return check_conditions_and_params


def _callback(task: TaskPlan, state: OutcomeState) -> Callable[[Any], None]:
    def call_back(context: Any) -> None:
        attempt_at(task, context).call_back(Outcome(state, error=context.get("exception")))

    return call_back
