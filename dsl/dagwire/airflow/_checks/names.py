"""Checks the names, attributes, params and filters in a parsed template."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from airflow import sdk
from jinja2 import Environment, StrictUndefined, nodes

from dagwire._problems import did_you_mean
from dagwire.airflow._checks.fields import Template
from dagwire.airflow._checks.finding import Certainty, Finding

CONTEXT_NAMES = frozenset(sdk.Context.__annotations__)
TASK_INSTANCE = ("ti", "task_instance")

_JINJAS_OWN = frozenset({"loop", "caller", "varargs", "kwargs", "self", "super"})
_DATE_TEXTS = ("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz")
_NEED_A_DATE = frozenset({*_DATE_TEXTS, "logical_date", "data_interval_start", "data_interval_end"})
_NOT_BEFORE_THE_TASK = frozenset({"exception", "reason", "try_number", "test_mode"})
_REMOVED = {
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "prev_execution_date": "prev_data_interval_start_success",
    "prev_execution_date_success": "prev_data_interval_start_success",
    "prev_ds": "prev_data_interval_start_success | ds",
    "prev_ds_nodash": "prev_data_interval_start_success | ds_nodash",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "yesterday_ds_nodash": "macros.ds_add(ds, -1) | replace('-', '')",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "tomorrow_ds_nodash": "macros.ds_add(ds, 1) | replace('-', '')",
    "triggering_dataset_events": "triggering_asset_events",
    "conf": "dag_run.conf",
}


def names_set_in(tree: nodes.Template) -> set[str]:
    """Return the names that the template defines for itself."""
    own = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
    own.update(node.name for node in tree.find_all(nodes.Macro))
    own.update(node.target for node in tree.find_all(nodes.Import))
    for node in tree.find_all(nodes.FromImport):
        own.update(name if isinstance(name, str) else name[1] for name in node.names)
    return own


class Names:
    """What one template may refer to."""

    def __init__(self, template: Template, dag: sdk.DAG, env: Environment, own: set[str]) -> None:
        self._template, self._dag, self._env, self._own = template, dag, env, own

    def findings(self, tree: nodes.Template) -> Iterator[Finding]:
        """Yield what the template refers to, and Airflow will not have."""
        yield from self._filters(tree)
        guarded = _guarded(tree)
        is_strict = issubclass(self._env.undefined, StrictUndefined)
        for node in tree.find_all((nodes.Name, nodes.Getattr, nodes.Getitem)):
            path = _path(node)
            if not path or path[0] in self._own or path in guarded:
                continue
            finding = self._name(path[0]) if len(path) == 1 else self._attribute(path)
            if finding:
                certainty = finding.certainty if is_strict else "unsure"
                yield finding._replace(line=node.lineno, certainty=certainty)

    def _filters(self, tree: nodes.Template) -> Iterator[Finding]:
        for node in () if self._template.is_customised else tree.find_all(nodes.Expr):
            if isinstance(node, nodes.Filter | nodes.Test):
                kind = "filter" if isinstance(node, nodes.Filter) else "test"
                if node.name not in (known := getattr(self._env, f"{kind}s")):
                    hint = did_you_mean(node.name, known)
                    fix = hint or ("add it to user_defined_filters" if kind == "filter" else None)
                    message = f"there is no {kind} {node.name!r}"
                    certainty: Certainty = "sure" if hint else "as_configured"
                    yield Finding(message, node.name, node.lineno, fix, certainty)

    def _name(self, name: str) -> Finding | None:
        if name in self._env.globals or name in _JINJAS_OWN:
            return None
        fix: str | None
        if name in _REMOVED and name not in CONTEXT_NAMES:
            fix = f"write {{{{ {_REMOVED[name]} }}}}"
            certainty: Certainty = "unsure" if self._template.is_customised else "sure"
            return Finding(f"Airflow 3 has no {name!r}", name, 0, fix, certainty)
        if name not in CONTEXT_NAMES:
            hint = did_you_mean(name, [*CONTEXT_NAMES, *self._env.globals])
            if self._template.is_customised and not (hint and self._is_in_a_notifier()):
                return None
            fix = hint or "add it to user_defined_macros, or keep the braces with {% raw %}"
            certainty = "sure" if hint else "as_configured"
            certainty = "unsure" if self._template.is_customised else certainty
            return Finding(f"there is no name {name!r}", name, 0, fix, certainty)
        if name in _NOT_BEFORE_THE_TASK and self._template.moment == "before":
            fix = "write {{ ti.try_number }}" if name == "try_number" else None
            return Finding(f"{name!r} is not set before a task runs", name, 0, fix, "unsure")
        if name in _NEED_A_DATE and type(self._dag.timetable).__name__ == "AssetTriggeredTimetable":
            message = f"a run that an asset starts has no {name!r}"
            return Finding(message, name, 0, "use dag_run.run_after", "unsure")
        return None

    def _is_in_a_notifier(self) -> bool:
        return self._template.moment == "after" and self._template.field != "map_index_template"

    def _attribute(self, path: tuple[str, ...]) -> Finding | None:
        *owner, name = path
        if owner == ["params"]:
            return self._param(name)
        if owner[0] == "macros":
            return _macro(owner[1:], name)
        if len(owner) > 1 or name.startswith("_"):
            return None
        known = dir(self._dag) if owner == ["dag"] else _attributes_of(owner[0])
        if not known or name in known:
            return None
        fix = did_you_mean(name, known)
        if name == "execution_date":
            fix = "write {{ logical_date }}"
        elif owner == ["var"]:
            fix = f"write var.value.{name}, or var.json.{name}"
        certainty: Certainty = "unsure" if self._template.is_customised else "sure"
        return Finding(f"{owner[0]} has no {name!r}", name, 0, fix, certainty)

    def _param(self, name: str) -> Finding | None:
        owner = self._template.owner
        mapped = _mapped_params(owner)
        declared = {*self._dag.params, *(owner.params or ()), *(mapped or ())}
        if name in declared or hasattr(dict, name) or mapped is None:
            return None
        hint = did_you_mean(name, declared)
        # A run's conf, or `airflow tasks test --task-params`, can bring any param.
        is_sure = hint is not None
        fix = hint or "declare it in the Dag's params"
        # `to_dag` can bring params only to a Dag that has none.
        certainty: Certainty = "as_loaded" if self._dag.params else "as_configured"
        message = f"the param {name!r} is not declared"
        return Finding(message, name, 0, fix, certainty if is_sure else "unsure")


def _mapped_params(owner: Any) -> set[str] | None:
    """Return the names of the params that mapping brings, or None if only a run can tell."""
    if not getattr(owner, "is_mapped", False):
        return set()
    expansion = owner._get_specified_expand_input()
    mapped = getattr(expansion, "arguments", expansion.value)
    if not isinstance(mapped, dict):
        return None
    choices = mapped.get("params", [])
    # dagwire's own expansion holds the params of one item, not a list.
    if hasattr(expansion, "arguments") and isinstance(choices, dict):
        choices = [choices]
    if isinstance(choices, list) and all(isinstance(params, dict) for params in choices):
        return {name for params in choices for name in params}
    return None


def _macro(owners: list[str], name: str) -> Finding | None:
    module: Any = import_module("airflow.sdk.execution_time.macros")
    if not hasattr(module, (*owners, name)[0]):
        _load_plugin_macros()
    for owner in owners:
        module = getattr(module, owner, None)
    is_airflows = isinstance(module, ModuleType) and ".macros" in module.__name__
    if not is_airflows or hasattr(module, name):
        return None
    hint = did_you_mean(name, dir(module))
    message = f"there is no macro {'.'.join([*owners, name])!r}"
    fix = hint or "if a plugin brings it, put that in the plugins folder or install it"
    return Finding(message, name, 0, fix, "sure" if hint or owners else "unsure")


@cache
def _load_plugin_macros() -> None:
    try:
        plugins = import_module("airflow.sdk.plugins_manager")
    except ModuleNotFoundError:  # Airflow 3.1.
        plugins = import_module("airflow.plugins_manager")
    plugins.integrate_macros_plugins()


@cache
def _attributes_of(name: str) -> list[str]:
    """Return all that one of the context's objects has, or nothing if that is not known."""
    if name in _DATE_TEXTS:
        return dir(str)
    if name == "var":
        return ["json", "value", *dir(dict)]
    if name in TASK_INSTANCE:
        model = import_module("airflow.sdk.execution_time.task_runner").RuntimeTaskInstance
    elif name == "dag_run":
        model = import_module("airflow.sdk.api.datamodels._generated").DagRun
    else:
        return []
    return [*model.model_fields, *dir(model)]


def _path(node: nodes.Node | None) -> tuple[str, ...]:
    """Return ("params", "a") for `params.a` or `params["a"]`, and () for anything else."""
    if isinstance(node, nodes.Name):
        return (node.name,)
    if not isinstance(node, nodes.Getattr | nodes.Getitem) or not (owner := _path(node.node)):
        return ()
    key = node.attr if isinstance(node, nodes.Getattr) else getattr(node.arg, "value", None)
    return (*owner, key) if isinstance(key, str) else ()


def _guarded(tree: nodes.Template) -> set[tuple[str, ...]]:
    """Return the names that may be missing, as in `x is defined` or `x | default`."""
    guarded: set[tuple[str, ...]] = set()
    for node in tree.find_all(nodes.Expr):
        if isinstance(node, nodes.Filter | nodes.Test):
            if node.name in ("default", "d", "defined", "undefined"):
                guarded.add(_path(node.node))
        elif isinstance(node, nodes.Compare) and isinstance(node.expr, nodes.Const):
            guarded.update((*_searched(each.expr), str(node.expr.value)) for each in node.ops)
        elif isinstance(node, nodes.Call) and (path := _path(node.node))[-1:] == ("get",):
            guarded.update((*path[:-1], str(getattr(key, "value", ""))) for key in node.args[:1])
    return guarded


def _searched(node: nodes.Expr) -> tuple[str, ...]:
    """Return the path of what `in` looks through, which is the same with `.keys()` after it."""
    if isinstance(node, nodes.Call) and (path := _path(node.node))[-1:] == ("keys",):
        return path[:-1]
    return _path(node)
