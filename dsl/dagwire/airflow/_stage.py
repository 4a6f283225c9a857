"""The Airflow Dag in which factories run, before `to_dag` has made the real one."""

from __future__ import annotations

import sys
from copy import copy
from types import CodeType, FrameType
from typing import Any

import attrs
from airflow import sdk
from airflow.sdk.bases import operator as operator_module
from airflow.sdk.bases.decorator import _TaskDecorator

from dagwire._model.defs import DagDef, GroupDef, TaskDef
from dagwire._model.refs import Each, Uncopied
from dagwire._planner.options import dag_options, task_defaults
from dagwire._problems import collecting
from dagwire._sites import CallSite, is_our_frame, is_users
from dagwire.airflow._assignments import watch_assignments
from dagwire.airflow._settings import OPERATOR_DEFAULTS, airflow_default_args
from dagwire.airflow._wired import FactoryParameter, with_items_replaced
from dagwire_generated.fields import TASK_FIELDS

# Airflow wraps the `__init__` of every operator class in this same function.
_CONSTRUCTOR = sdk.BaseOperator.__init__.__code__
_PARTIAL: CodeType = vars(operator_module)["partial"].__code__
# What is given to a mapped operator apart from its arguments, or what `@task` itself assigns.
_SET_FROM_OUTSIDE = {*OPERATOR_DEFAULTS, "is_setup", "is_teardown", "returns_dag_result"}
# The Dag's settings that a factory may assign. The others are merged, or belong to the graph.
_OTHER_SETTINGS = {field.name for field in attrs.fields(sdk.DAG)} & {
    *("template_searchpath", "template_undefined", "jinja_environment_kwargs"),
    *("render_template_as_native_obj", "description", "dag_display_name", "owner_links"),
    *("max_active_tasks", "max_active_runs", "max_consecutive_failed_dag_runs", "dagrun_timeout"),
    *("on_success_callback", "on_failure_callback", "access_control", "is_paused_upon_creation"),
}


class StagedOperator(Uncopied):
    """An operator as its factory left it, and how it was made."""

    def __init__(self, operator: Any, stage: Stage) -> None:
        self.operator, self.stage = operator, stage
        self.arguments: dict[str, Any] | None = None
        """What its class was called with. None for a mapped operator, which is made later."""
        self.named: set[str] = set(stage.partial_names.get(operator.task_id, ()))
        """For a mapped operator: the arguments that were given, even with their default value."""
        self.written: frozenset[str] = frozenset()
        """The arguments of `BaseOperator` that the factory set."""
        self.sibling_ids: dict[str, TaskDef] = {}
        """The other tasks of its factory, by the ids that they had there."""
        self.made_at = self._read_call_stack()
        if self.arguments is not None:
            self.arguments |= stage.first_arguments.pop(id(operator), {})
        self.wired_params, stage.wired_params = stage.wired_params, None
        """The `params` that it was given, if they hold an input. They are not in `arguments`."""
        self._as_made: dict[str, Any] = {}
        watch_assignments(operator, self._remember_attributes)

    def changed_attributes(self) -> list[str]:
        """Return what the factory changed afterwards, and `arguments` would not bring back.

        This is only known for an operator that is to be mapped.
        """
        now = self._attributes()
        # Lists try `is` before `==`, which some values do not support.
        return [name for name, value in self._as_made.items() if [now.get(name)] != [value]]

    def _remember_attributes(self) -> None:
        if self.stage.has_items:
            self._as_made = with_items_replaced(self._attributes(), lambda value: value)

    def _attributes(self) -> dict[str, Any]:
        operator = self.operator
        names = {*vars(operator), "template_fields", "template_ext"} - _SET_FROM_OUTSIDE
        public = {name: getattr(operator, name) for name in sorted(names) if name[0] != "_"}
        return public | {"params": operator.params.dump()}

    def made_again(self, default_args: dict[str, Any]) -> Any:
        """Return a new operator, in no Dag, from the same class and arguments."""
        arguments = with_items_replaced(self.arguments, lambda value: value)
        arguments |= {"dag": None, "task_group": None, "_airflow_from_mapped": True}
        return type(self.operator)(**arguments, default_args=default_args)

    def _read_call_stack(self) -> CallSite:
        """Keep the arguments of the outermost constructor, and return the user's line above it."""
        frames: list[FrameType] = []
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code is not Stage.call.__code__:
            frames.append(frame)
            if frame.f_code is _TaskDecorator.__call__.__code__:
                _keep_callable(frame.f_locals["self"])
            if frame.f_code is _TaskDecorator._expand.__code__:
                given = frame.f_locals["self"].kwargs
                self.named.update(given, given.get("default_args") or ())
            if frame.f_code is _CONSTRUCTOR and frame.f_locals["self"] is self.operator:
                self.arguments, frames = dict(frame.f_locals["kwargs"]), [frame]
            frame = frame.f_back
        while frame and is_our_frame(frame):
            frame = frame.f_back
        users = (f for f in frames if not is_our_frame(f) and is_users(f.f_code.co_filename))
        line = next(users, frame or frames[-1])
        return CallSite(line.f_code, line.f_lasti)


def _keep_callable(decorator: Any) -> None:
    """Let a `@teardown` function be called again, since one process may build a wiring twice.

    Airflow writes the trigger rule into the decorator, and refuses the next call because of it.
    """
    if decorator.is_teardown:
        decorator.kwargs.pop("trigger_rule", None)


class Stage(Uncopied, sdk.DAG):
    """A Dag with the real one's id, defaults and groups, which records each task added to it."""

    def __init__(self, dag: DagDef | None) -> None:
        dag_id = dag.id if dag and isinstance(dag.id, str) else "not_yet_in_a_dag"
        super().__init__("stage", default_args=_defaults(dag) if dag else {}, auto_register=False)
        object.__setattr__(self, "dag_id", dag_id)  # The planner reports an id that is not valid.
        self.definition = dag
        self.partial_names: dict[str, set[str]] = {}
        """By task id: the arguments that `partial()` was given."""
        self.wired_params: object = None
        """The `params` of the operator that is being made, if they hold an input."""
        self.first_arguments: dict[int, dict[str, Any]] = {}
        """By the `id` of an operator that is to be mapped: its arguments, copied before use."""
        self._as_made = {name: copy(getattr(self, name)) for name in _OTHER_SETTINGS}
        self.joined: list[StagedOperator] = []
        """What the factory that is running has made so far."""
        self.parameters: list[FactoryParameter] = []
        self.task_defs: dict[str, TaskDef] = {}
        self.group_defs: dict[str | None, GroupDef | None] = {None: None}
        self._mirrors: dict[GroupDef | None, sdk.TaskGroup] = {None: self.task_group}

    @property
    def has_items(self) -> bool:
        """Whether the factory that is running makes an operator to be mapped."""
        return any(isinstance(parameter.value, Each) for parameter in self.parameters)

    @property
    def default_args(self) -> dict[str, Any]:
        """The Dag's `default_args`. Reading them also records the arguments of a `partial()`.

        `partial()` reads this just before it mixes its own arguments with Airflow's defaults.
        """
        frame: FrameType | None = sys._getframe(1)
        for _ in range(3):
            if frame and frame.f_code is _PARTIAL:
                given = frame.f_locals
                self.partial_names[given["task_id"]] = {*given["kwargs"]}
            frame = frame and frame.f_back
        return self._default_args

    @default_args.setter
    def default_args(self, value: dict[str, Any]) -> None:
        self._default_args = value

    def add_task(self, task: Any) -> None:
        super().add_task(task)
        if not self.joined or self.joined[-1].operator is not task:  # Airflow may add it twice.
            self.joined.append(StagedOperator(task, self))

    def get_task(self, task_id: str) -> Any:
        stand_ins = {
            parameter.stand_in.task_id: parameter.stand_in for parameter in self.parameters
        }
        known = task_id in self.task_dict or task_id not in stand_ins
        return super().get_task(task_id) if known else stand_ins[task_id]

    def call(self, group: GroupDef | None, function: Any, *arguments: object) -> Any:
        """Call `function` as if its line were inside `with DAG(...)` and `with TaskGroup(...)`."""
        self.joined = []
        with self, self.mirror(group):
            return function(*arguments)

    def pass_changes_to(self, dag: sdk.DAG) -> None:
        """Give the real Dag what factories added to this one, as Cosmos adds params and docs."""
        for name in self.params.keys() - dag.params.keys():
            dag.params[name] = self.params.get_param(name)
        for name in ("user_defined_macros", "user_defined_filters"):
            if added := getattr(self, name):
                setattr(dag, name, added | (getattr(dag, name) or {}))
        for name, value in self._as_made.items():
            if getattr(self, name) != value:
                setattr(dag, name, getattr(self, name))
        dag.has_on_success_callback = bool(dag.on_success_callback)
        dag.has_on_failure_callback = bool(dag.on_failure_callback)
        if self.tags:
            dag.tags = {*dag.tags, *self.tags}
        if self.doc_md and self.doc_md not in (dag.doc_md or ""):
            dag.doc_md = f"{dag.doc_md}\n\n{self.doc_md}" if dag.doc_md else self.doc_md

    def mirror(self, group: GroupDef | None) -> sdk.TaskGroup:
        """Return the stage's copy of one of the wiring's groups."""
        if group and group not in self._mirrors:
            self._mirrors[group] = mirror = sdk.TaskGroup(
                group.name,
                dag=self,
                parent_group=self.mirror(group.parent),
                prefix_group_id=group.prefix,
            )
            self.group_defs[mirror.group_id] = group
        return self._mirrors[group]


def shared_stage(dag: DagDef) -> Stage:
    """Return the stage that a wiring's factories share, so that Airflow can number their ids."""
    if not isinstance(dag._stage, Stage):
        dag._stage = Stage(dag)
    return dag._stage


def _defaults(dag: DagDef) -> dict[str, Any]:
    """Return `default_args` with `task_defaults` over them, as far as a constructor needs them."""
    with collecting():  # The planner reports the mistakes in them.
        defaults = airflow_default_args(dag_options(dag).get("default_args", {}))
        for name, value in task_defaults(dag).values.items():
            if TASK_FIELDS[name].kind in ("virtual", "datetime") or name == "trigger_rule":
                defaults.pop(name, None)  # `to_dag` sets it, where it applies.
            else:
                defaults |= airflow_default_args({name: value})
    return defaults


def clone(node: Any) -> Any:
    """Return a copy of an operator or a group that shares no list, dict or set with it."""
    copied = copy(node)
    slots = (field.name for field in getattr(type(node), "__attrs_attrs__", ()))
    for name, value in ({name: getattr(node, name, None) for name in slots} | vars(node)).items():
        if issubclass(type(value), (list, dict, set)):
            object.__setattr__(copied, name, copy(value))
    return copied
