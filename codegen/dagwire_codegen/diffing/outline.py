"""Reduces a serialized Dag to one standard form, so that stock and dagwire Dags compare."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from inspect import cleandoc
from typing import Any, NamedTuple

import msgspec

from dagwire._execution.airflow_config import airflow_setting, is_true
from dagwire._model.inputs import Result
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import CALLBACK_OPTIONS, DagPlan, TaskPlan
from dagwire._planner.asset_uses import uses_in
from dagwire._serialization.dag import SOURCE_HEADING
from dagwire._serialization.encoding import Json
from dagwire._serialization.task import TASK_TYPE
from dagwire_codegen.diffing.arguments import Call, stock_call, wired_call
from dagwire_codegen.diffing.schedules import by_name
from dagwire_codegen.diffing.stored_results import spelled_out
from dagwire_codegen.diffing.wiring import store_of, wiring_of

_FROM_SETTINGS = {
    "max_active_tasks": ("core", "max_active_tasks_per_dag", "16"),
    "max_active_runs": ("core", "max_active_runs_per_dag", "16"),
    "max_consecutive_failed_dag_runs": ("core", "max_consecutive_failed_dag_runs_per_dag", "0"),
    "catchup": ("scheduler", "catchup_by_default", "false"),
    "disable_bundle_versioning": ("dag_processor", "disable_bundle_versioning", "false"),
}
# Places on disk, what is compared apart, and what only repeats the tasks' own settings.
_NOT_DAG_OPTIONS = {
    *("fileloc", "relative_fileloc", "_processor_dags_folder", "bundle_name", "dag_id"),
    *("tasks", "task_group", "params", "timetable", "edge_info"),
    *("default_args", "dag_dependencies"),
}
# What follows from the operator's class, or from the graph.
_NOT_TASK_OPTIONS = {
    *("task_id", "task_type", "_operator_name", "downstream_task_ids", "params"),
    *("template_fields", "template_ext", "template_fields_renderers", "partial_kwargs"),
    *("_is_mapped", "_needs_expansion", "_disallow_kwargs_override", "_expand_input_attr"),
    *("expand_input", "op_kwargs_expand_input", "_can_skip_downstream", "_is_empty"),
}
_FUNCTION_TYPES = (TASK_TYPE, "_PythonDecoratedOperator", "PythonOperator", "LoopGateOperator")
_LOOKS = ("_task_module", "ui_color", "ui_fgcolor", "_operator_extra_links")
_OF_THE_CALL = ("op_args", "op_kwargs", "python_callable_name", "multiple_outputs")
_GROUP_DEFAULTS = {
    "group_display_name": "",
    "tooltip": "",
    "doc_md": None,
    "loop": None,
    "ui_color": "CornflowerBlue",
    "ui_fgcolor": "#000",
}
_OUR_HOOK = "check_conditions_and_params"
_WRAPPERS = ("dict", "timedelta", "datetime", "tuple", "set", "operator")


class TaskOutline(NamedTuple):
    """One of Airflow's tasks."""

    options: Json
    """Without those that have their default."""
    upstream: set[str]
    call: Call | None
    """For a `@task` or a dagwire task: what its function is given."""
    wiring: dict[str, Json]
    """For a dagwire Dag: the task as it was written, or each of its steps, by id."""


class DagOutline(NamedTuple):
    """One Dag."""

    options: Json
    schedule: Json
    """The timetable's class under `type`, and its settings."""
    timetable: Json
    """As Airflow stores it."""
    params: dict[str, Json]
    groups: dict[str, Json]
    labels: dict[str, str]
    """By edge, written as `a -> b`."""
    tasks: dict[str, TaskOutline]
    assets: dict[str, Json]
    """The URI, group and so on of each asset that the Dag defines, by its name."""
    event_types: dict[str, str] | None
    """The `T` of each `Asset[T]` as text, by the asset's name. None for a stock Dag."""

    @property
    def param_schemas(self) -> dict[str, Json]:
        """The params that a run's conf is checked against, the tasks' own included."""
        of_tasks = (task.options.get("params", {}) for task in self.tasks.values())
        return {name: schema for own in (*of_tasks, self.params) for name, schema in own.items()}


def outline_of(serialized: Json, plan: DagPlan | None, moved: Callable[[Any], Any]) -> DagOutline:
    """Describe a Dag. `plan` has what dagwire keeps from Airflow, and `moved` rewrites paths."""
    timetable = serialized["dag"]["timetable"]
    serialized = _untagged(moved(serialized))
    dag = serialized["dag"]
    dag["doc_md"] = (dag.get("doc_md") or "").partition(SOURCE_HEADING)[0] or None
    if alerts := dag.get("deadline"):
        dag["deadline"] = {str(number): alert for number, alert in enumerate(alerts, 1)}
    configured = {name: _setting(*where) for name, where in _FROM_SETTINGS.items()}
    options = _without_defaults(configured | dag, "dag", _NOT_DAG_OPTIONS)
    for name in options.keys() & {"tags", "allowed_run_types"}:
        options[name] = sorted(options[name])
    if options.get("dag_display_name") == dag["dag_id"]:
        del options["dag_display_name"]
    plans = plan.on_airflow.tasks if plan else {}
    shared = serialized.get("client_defaults", {}).get("tasks", {})
    tasks = {
        task["task_id"]: _task(shared | task, options, plans.get(task["task_id"]), moved)
        for task in dag["tasks"]
    }
    if plan:
        options |= moved(store_of(plan))
        wiring = moved(wiring_of(plan))
        for id, outline in tasks.items():
            outline.wiring.update(wiring.get(id, {}))
    for task in dag["tasks"]:
        for id in task.get("downstream_task_ids", ()):
            tasks[id].upstream.add(task["task_id"])
    labels = {
        f"{source} -> {target}": edge["label"]
        for source, targets in dag.get("edge_info", {}).items()
        for target, edge in targets.items()
        if edge.get("label")
    }
    groups = dict(_groups(dag["task_group"], tasks))
    schedule = _schedule(dag["timetable"], dag["timezone"])
    assets: dict[str, Json] = {}
    for settings in (schedule, *(task.options for task in tasks.values())):
        for name in settings.keys() & {"asset_condition", "inlets", "outlets"}:
            settings[name] = by_name(settings[name], assets)
    event_types = _event_types(plan) if plan else None
    params = _params(dag)
    return DagOutline(
        options, schedule, timetable, params, groups, labels, tasks, assets, event_types
    )


def _event_types(plan: DagPlan) -> dict[str, str]:
    typed = (use.asset for use in uses_in(plan) if use.asset.event_type)
    return {asset.name: spelled_out(asset.event_type, []) for asset in typed}


@cache
def defaults_of(definition: str) -> Json:
    """Return the defaults that Airflow's schema gives for a `dag` or an `operator`."""
    text = files("dagwire_schema").joinpath("serialization.json").read_bytes()
    fields = msgspec.json.decode(text)["definitions"][definition]["properties"]
    defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
    return defaults | {"has_retry_policy": False}


def _setting(section: str, key: str, default: str) -> int | bool:
    text = airflow_setting(section, key, default)
    return int(text) if default.isdigit() else is_true(text)


def _without_defaults(fields: Json, definition: str, left_out: set[str]) -> Json:
    defaults = defaults_of(definition)
    return {
        name: cleandoc(value).strip() if name == "doc_md" else value
        for name, value in fields.items()
        if name not in left_out and value not in (None, [], {}, defaults.get(name))
    }


def _task(task: Json, dag: Json, plan: TaskPlan | None, moved: Callable[[Any], Any]) -> TaskOutline:
    fields = task | task.get("partial_kwargs", {})
    is_function = task.get("task_type") in _FUNCTION_TYPES
    call = None
    if plan and not isinstance(plan.body, OperatorBody):
        call = Call(*moved(wired_call(plan)))
        fields |= _kept_from_airflow(plan)
    else:
        fields = _as_stock_operator(fields, plan) if plan else fields
        call = stock_call(fields) if is_function else None
    left_out = _NOT_TASK_OPTIONS | ({*_LOOKS, *_OF_THE_CALL} if is_function else set())
    options = _without_defaults(fields, "operator", left_out)
    options["type"] = "task" if is_function else task.get("_operator_name") or task["task_type"]
    if is_function and task.get("_can_skip_downstream"):
        options["can_skip_tasks"] = True
    if options.get("retry_exponential_backoff") is True:
        options["retry_exponential_backoff"] = 2.0  # As Airflow reads it.
    if "python_callable_name" in options:
        options["python_callable_name"] = options["python_callable_name"].rpartition(".")[2]
    if name := options.pop("_task_display_name", None):
        options["task_display_name"] = name
    for name in ("start_date", "end_date"):
        if options.get(name) == dag.get(name):
            options.pop(name, None)
    if options.get("task_display_name") == task["task_id"]:
        del options["task_display_name"]
    # Without an address, the `email_on_*` options do nothing and Airflow does not store them.
    if "email" not in options:
        options = {name: value for name, value in options.items() if "email_on_" not in name}
    if expansion := task.get("expand_input") or task.get("op_kwargs_expand_input"):
        options["mapped_over"] = _mapped_over(expansion, with_names=not is_function)
    if own_params := _params(task):
        options["params"] = own_params
    return TaskOutline(options, set(), call, {})


def _kept_from_airflow(task: TaskPlan) -> Json:
    """Return the options that a stock task stores in Airflow, but dagwire applies by itself."""
    handled = (*CALLBACK_OPTIONS.values(), "retry_policy")
    fields: Json = {f"has_{name}": True for name in handled if task.options.get(name)}
    # Under `to_dag`, Airflow's copy also has the function's source.
    fields["doc_md"] = task.options.get("doc_md") or (None if task.added else task.body.doc)
    if task.fusion:
        fields["steps"] = sorted(task.fusion.steps)
    return fields


def _as_stock_operator(fields: Json, task: TaskPlan) -> Json:
    """Return an operator's fields without the means by which dagwire gives it its inputs."""
    text = msgspec.json.encode(fields).decode()
    for name, source in task.inputs.items():
        if isinstance(source, Result):
            place = f"task_ids='{source.task_id}', dag_id='{task.dag_id}', key='return_value'"
            text = text.replace(f"dagwire_input(ti, {name!r})", f"task_instance.xcom_pull({place})")
    fields = msgspec.json.decode(text, type=dict[str, Any])
    for name in fields.keys() & {"_pre_execute_hook", "pre_execute"}:
        if _OUR_HOOK in str(fields[name]):
            del fields[name]
    return fields


def _mapped_over(expansion: Json, *, with_names: bool) -> Any:
    lists = expansion["value"]
    if expansion["type"] != "dict-of-lists":
        return {"expand_kwargs": lists}
    return lists if with_names else list(lists.values())


def _groups(group: Json, tasks: dict[str, TaskOutline], id: str = "") -> Iterator[tuple[str, Json]]:
    for label, (kind, child) in group["children"].items():
        if kind != "taskgroup":
            tasks[child].options.update({"group": id} if id else {})
            continue
        options = {
            n: child[n] for n, usual in _GROUP_DEFAULTS.items() if child.get(n, usual) != usual
        }
        if expansion := child.get("expand_input"):
            options["mapped_over"] = _mapped_over(expansion, with_names=False)
        yield label, options | ({"group": id} if id else {})
        yield from _groups(child, tasks, label)


def _params(owner: Json) -> dict[str, Json]:
    """Return the params of a Dag or a task. A stock task also has a copy of its Dag's."""
    params = {}
    for name, param in dict(owner.get("params") or {}).items():
        if "task_id" not in owner or param.get("source") == "task":
            fields = {"description": param.get("description"), **(param.get("schema") or {})}
            if isinstance(kinds := fields.get("type"), list):
                fields["type"] = sorted(kinds) if kinds[1:] else kinds[0]
            params[name] = {key: value for key, value in fields.items() if value is not None}
            if param.get("default") != {"type": "arg_not_set"}:
                params[name]["default"] = param.get("default")
    return params


def _schedule(timetable: Json, timezone: object) -> Json:
    usual = {"timezone": timezone, "interval": 0, "run_immediately": False}
    schedule = {k: v for k, v in timetable.items() if v is not None and v != usual.get(k)}
    schedule["type"] = schedule["type"].rpartition(".")[2]
    if "timetable" in schedule:
        schedule["timetable"] = _schedule(schedule["timetable"], timezone)
    if "expressions" in schedule:
        schedule["expressions"] = sorted(schedule["expressions"])
    return schedule


def _untagged(value: Any) -> Any:
    """Return serialized JSON without Airflow's type tags, which depend on where a value stands."""
    if isinstance(value, list):
        return [_untagged(item) if isinstance(item, list | dict) else item for item in value]
    if not isinstance(value, dict):
        return value
    if "__classname__" in value and "__data__" in value:
        inner = _untagged(value["__data__"])
        name = value["__classname__"].rpartition(".")[2]
        return {"type": name, **inner} if isinstance(inner, dict) else inner
    kind = value.get("__type")
    if kind in ("asset_all", "asset_any"):
        parts = sorted(_untagged(value["objects"]), key=str)
        return {kind.removeprefix("asset_"): parts} if len(parts) != 1 else parts[0]
    if kind and "__var" in value:
        inner = _untagged(value["__var"])
        if kind in _WRAPPERS:
            return sorted(inner, key=str) if kind == "set" else inner
        if kind == "xcomref" and inner.get("key") == "return_value":
            return f"result of {inner['task_id']}"
        if inner is None or isinstance(inner, dict):
            return dict(sorted({"type": kind, **(inner or {})}.items()))
        return {"type": kind, "value": inner}
    return {
        key: _untagged(item) if isinstance(item, list | dict) else item
        for key, item in value.items()
    }
