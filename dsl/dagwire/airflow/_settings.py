"""A plan's options as the arguments of Airflow's constructors."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._model.callbacks import CALLBACKS
from dagwire._model.default_args import task_options_in
from dagwire._model.option_values import as_list
from dagwire.airflow._schedule import airflow_asset
from dagwire.airflow._versions import BACKOFF_FACTOR
from dagwire_generated.fields import TASK_FIELDS

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan

OPERATOR_DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(sdk.BaseOperator.__init__).parameters.items()
    if parameter.default is not parameter.empty
}
"""Every optional argument of `BaseOperator`, with its default under this Airflow's settings."""

_RUN_BY_THE_EXECUTOR = (*CALLBACKS, "retry_policy")
# The arguments that an operator keeps under another name.
_ATTRIBUTES = {
    "pre_execute": "_pre_execute_hook",
    "post_execute": "_post_execute_hook",
    "task_display_name": "_task_display_name",
    "logger_name": "_logger_name",
}
_NOT_IN_PARTIAL_KWARGS = ("start_date", "end_date", "params")


def task_settings(task: TaskPlan, default_args: Mapping[str, object]) -> dict[str, Any]:
    """Return the arguments that make Airflow treat the task as the plan does.

    Airflow fills in from `default_args` whatever is not passed. So where the task has a callback
    of dagwire's, or has no value for an option, Airflow's own default is passed explicitly.
    """
    settings = {
        name: OPERATOR_DEFAULTS[name]
        for name in default_args.keys() & OPERATOR_DEFAULTS.keys()
        if name in task.option_sites or (task.added and name in task_options_in(default_args))
    }
    settings |= _in_airflows_spelling(task.options)
    for name, value in task.options.get("airflow", {}).items():
        joined = name in ("inlets", "outlets") and name in task.options
        settings[name] = [*settings[name], *as_list(value)] if joined else value
    if task.is_teardown:
        settings["trigger_rule"] = task.trigger_rule
    if settings.get("wait_for_downstream"):
        # The scheduler reads `wait_for_downstream` only if `depends_on_past` is set.
        settings["depends_on_past"] = True
    return settings


def airflow_default_args(default_args: Mapping[str, object]) -> dict[str, Any]:
    """Return the Dag's `default_args` without dagwire's callbacks, which each task has already."""
    ours = task_options_in(default_args)
    theirs = {name: value for name, value in default_args.items() if name not in ours}
    return theirs | _in_airflows_spelling(ours)


def setting_of(operator: Any, name: str, default: object) -> Any:
    """Return the value that an operator, mapped or not, has for an argument of `BaseOperator`."""
    if operator.is_mapped and name not in _NOT_IN_PARTIAL_KWARGS:
        return operator.partial_kwargs.get(name, default)
    return getattr(operator, _ATTRIBUTES.get(name, name), default)


def apply_settings(operator: Any, settings: Mapping[str, Any]) -> None:
    """Change an operator that is already made. Airflow's constructor checks and converts each."""
    # Most settings are the Dag's defaults, which the operator got when it was made.
    if not operator.is_mapped and all(
        setting_of(operator, name, settings) is value for name, value in settings.items()
    ):
        return
    checked = sdk.BaseOperator(task_id=operator.task_id, **settings, _airflow_from_mapped=True)
    for name in settings:
        value = setting_of(checked, name, None)
        if name == "params":
            operator.params.update(value)
        elif operator.is_mapped and name not in _NOT_IN_PARTIAL_KWARGS:
            operator.partial_kwargs[name] = value
        else:
            setattr(operator, _ATTRIBUTES.get(name, name), value)


def _in_airflows_spelling(options: Mapping[str, Any]) -> dict[str, Any]:
    settings = {
        name: value
        for name, value in options.items()
        if name in TASK_FIELDS and name not in (*_RUN_BY_THE_EXECUTOR, "airflow")
    }
    for name in settings.keys() & {"inlets", "outlets"}:
        settings[name] = [airflow_asset(asset) for asset in as_list(settings[name])]
    if "executor_config" in settings:  # A cluster policy may change one task's.
        settings["executor_config"] = dict(settings["executor_config"])
    if "retry_exponential_backoff" in settings and not BACKOFF_FACTOR.available:
        settings["retry_exponential_backoff"] = bool(settings["retry_exponential_backoff"])
    return settings
