"""Turns a plan into an `airflow.sdk.DAG`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pendulum
from airflow import sdk
from airflow.sdk.definitions._internal.contextmanager import DagContext
from msgspec.structs import replace

from dagwire._gc import collector_paused
from dagwire._model.option_values import as_list
from dagwire._model.options import GROUP_FIELDS
from dagwire._planner.operator_checks import has_operators
from dagwire._planner.stores import missing_store
from dagwire._problems import DagError, Problem
from dagwire._rebuilding.in_process import refuse_changing
from dagwire._registry import plan_of
from dagwire._serialization.groups import edge_labels
from dagwire._sites import CallSite, Site, caller
from dagwire.airflow._alerts import leave_errors_for_alerts
from dagwire.airflow._checks.dag import ALL_KNOWN, DagChecks
from dagwire.airflow._docs import with_wiring
from dagwire.airflow._expanded_groups import empty_group, give_list
from dagwire.airflow._keywords import KEYWORDS_GIVEN
from dagwire.airflow._nodes import Nodes
from dagwire.airflow._operators import place_group
from dagwire.airflow._params import airflow_params
from dagwire.airflow._schedule import airflow_schedule
from dagwire.airflow._settings import airflow_default_args
from dagwire.airflow._task import attach_plan
from dagwire.airflow._versions import missing_features
from dagwire_generated.fields import DAG_FIELDS

if TYPE_CHECKING:
    from dagwire._model.defs import DagDef
    from dagwire._model.plan import DagPlan, GroupPlan

# The wiring was checked without these, and each can take a value away from an edge.
_UNCHECKED_DEFAULTS = {
    "trigger_rule": "write it in task_defaults=Builder.Task(...)",
    "do_xcom_push": "write it in task_defaults=Builder.Task(...)",
    "multiple_outputs": "return a dataclass, and read its fields with ref.get(...)",
}
_OF_A_DAG_FILE = "unusual_prefix_"
"""How Airflow starts the name of a Dag file's module."""

_LAST_CONVERSIONS: dict[object, tuple[dict[str, Any], CallSite, str]] = {}
"""For a Dag with operators: the keywords, the line and the Dag file of its last `to_dag`."""


def to_dag(dag: type | DagDef, /, **dag_kwargs: Any) -> sdk.DAG:
    """Return a `@Builder.Dag` class or a `DagDef` as an Airflow Dag, for a file in the Dags folder.

    Keyword arguments go to Airflow's `DAG`, and replace a Dag option of the same name.
    Raises DagError with every mistake at its own file and line.
    """
    try:
        with collector_paused():  # One sweep of Airflow's heap takes as long as 1,000 tasks.
            plan, site = plan_of(dag), caller()
            KEYWORDS_GIVEN[plan.id] = {name: site.argument(name) for name in dag_kwargs}
            is_parse = sdk.get_parsing_context().dag_id is None  # Else a task is about to run.
            if is_parse:
                given = _with_keywords(plan, dag_kwargs, site)
                refuse_changing(dag, given, remember=True)
            converted = _converted(plan, dag_kwargs, site)
            if is_parse:
                _refuse_unreachable_callbacks(converted, plan.option_sites.get("deadline", site))
            cls = dag if isinstance(dag, type) else dag.source
            if is_parse and cls and "doc_md" not in plan.options | dag_kwargs:
                converted.doc_md = with_wiring(converted.doc_md, cls, converted.fileloc)
            if is_parse and has_operators(plan):
                _refuse_mistakes(converted, site)
                _LAST_CONVERSIONS[_identity(plan)] = dag_kwargs, site, converted.fileloc
            with converted:  # This is how Airflow finds a Dag that no module-level name holds.
                return converted
    except DagError as error:
        problems = error.problems
    # Airflow shows the last frames of an import error: make them the user's line and this one.
    raise DagError(problems)


def converted_as_before(plan: DagPlan) -> sdk.DAG:
    """Return the plan's Dag, with the keywords of its last `to_dag` if it had one."""
    assert isinstance(plan.site, CallSite)
    plain: Any = {}, plan.site, plan.site.code.co_filename
    dag_kwargs, site, file = _LAST_CONVERSIONS.get(_identity(plan), plain)
    dag = _converted(plan, dag_kwargs, site)
    dag.fileloc = file
    return dag


def _identity(plan: DagPlan) -> object:
    """Return what two plans of one Dag have in common."""
    return plan.id, plan.site, tuple(plan.tasks)


def plan_problems(plan: DagPlan, is_final: bool) -> list[Problem]:
    """Return what the checks of operators find in the Airflow Dag that the plan would give."""
    site: Any = plan.site
    try:
        with collector_paused():
            dag = _converted(plan, {}, site)
    except DagError as error:
        return error.problems if is_final else []
    trusted = [kind for kind in ALL_KNOWN if is_final or kind != "as_configured"]
    return DagChecks(dag, lambda made: [site]).problems(trusted)


def _refuse_mistakes(dag: sdk.DAG, site: CallSite) -> None:
    # Template files are found from the Dag file, even if a helper of it calls `to_dag`.
    dag_file = sys.modules.get(DagContext.current_autoregister_module_name or "")
    dag.fileloc = getattr(dag_file, "__file__", None) or dag.fileloc
    problems = DagChecks(dag, lambda made: [site]).problems()
    if errors := [problem for problem in problems if not problem.is_warning]:
        raise DagError(errors)


def _refuse_unreachable_callbacks(dag: sdk.DAG, site: Site) -> None:
    """Refuse a deadline's callback that the triggerer cannot import: it never loads a Dag file."""
    for alert in as_list(dag.deadline):
        module, _, name = alert.callback.path.rpartition(".")
        if type(alert.callback).__name__ == "AsyncCallback" and module.startswith(_OF_A_DAG_FILE):
            message = f"Airflow's triggerer cannot import {name}() from a Dag file"
            fix = "use a SyncCallback, or move it to a package that the triggerer has"
            raise DagError([Problem(message, site, fix=fix)])


def _with_keywords(plan: DagPlan, dag_kwargs: Mapping[str, Any], site: CallSite) -> DagPlan:
    """Return a plan, only to be compared, that has `to_dag`'s keywords among its options."""
    sites = {name: site.argument(name) for name in dag_kwargs}
    return replace(
        plan, options={**plan.options, **dag_kwargs}, option_sites=plan.option_sites | sites
    )


def _converted(plan: DagPlan, dag_kwargs: dict[str, Any], site: CallSite) -> sdk.DAG:
    if problems := [
        *missing_features(plan),
        *missing_store(plan),
        *_refused_keywords(plan, dag_kwargs, site),
    ]:
        raise DagError(problems)
    try:
        dag = _empty_dag(plan, dag_kwargs)
    except Exception as error:
        raise DagError([Problem(f"Airflow refuses Dag {plan.id!r}: {error}", site)]) from None
    dag.fileloc = site.code.co_filename
    plan = plan.on_airflow
    attach_plan(dag, plan)

    groups: dict[str | None, sdk.TaskGroup] = {None: dag.task_group}
    for group in plan.groups.values():
        groups[group.id] = _group(plan, group, dag, groups[group.parent])
    nodes = Nodes(dag)
    for task in plan.tasks.values():
        try:
            nodes.add(task, groups[task.group])
        except DagError as error:
            problems += error.problems
        except Exception as error:
            problems.append(Problem(f"Airflow refuses task {task.id!r}: {error}", task.site))
            break
    if problems:
        raise DagError(problems)
    if any(task.role == "alert" for task in plan.tasks.values()):
        leave_errors_for_alerts(dag, plan)
    for group in plan.groups.values():
        give_list(groups[group.id], group)
    _connect(dag, plan, groups)
    return dag


def _group(plan: DagPlan, group: GroupPlan, dag: sdk.DAG, parent: sdk.TaskGroup) -> sdk.TaskGroup:
    if group.template is not None:
        return place_group(group, dag, parent)
    settings = {GROUP_FIELDS[name].key: value for name, value in group.options.items()}
    return empty_group(plan, group, dag=dag, parent_group=parent, **settings)


def _refused_keywords(
    plan: DagPlan, dag_kwargs: Mapping[str, Any], site: CallSite
) -> Iterator[Problem]:
    if "dag_id" in dag_kwargs:
        fix = "pass a DagDef with that id, such as SalesRef.build(id=...)"
        yield Problem("to_dag() cannot rename a Dag", site.argument("dag_id"), fix=fix)
    if "params" in dag_kwargs and plan.params is not None:
        fix = f"add them to {plan.params.type.__name__}"
        yield Problem("this Dag already declares its params", site.argument("params"), fix=fix)
    defaults = dag_kwargs.get("default_args")
    if defaults is not None and "default_args" in plan.options:
        fix = "keep them in one place: Builder.Dag(default_args=...)"
        yield Problem("this Dag already has default_args", site.argument("default_args"), fix=fix)
    for name, fix in _UNCHECKED_DEFAULTS.items():
        if isinstance(defaults, Mapping) and name in defaults:
            message = f"{name} in default_args would change the wiring after it was checked"
            yield Problem(message, site.argument("default_args"), fix=fix)


def _empty_dag(plan: DagPlan, dag_kwargs: dict[str, Any]) -> sdk.DAG:
    settings: dict[str, Any] = {"doc_md": plan.doc} if plan.doc else {}
    settings |= {k: v for k, v in plan.options.items() if DAG_FIELDS[k].kind != "virtual"}
    settings["default_args"] = airflow_default_args(plan.options.get("default_args", {}))
    if plan.options.get("deadline"):
        settings["deadline"] = plan.options["deadline"]
    settings |= _airflows_arguments(plan) | dag_kwargs
    if "start_date" not in settings and "start_date" not in (settings["default_args"] or ()):
        settings.setdefault("catchup", False)  # With `catchup_by_default`, Airflow would refuse it.
    if plan.params is not None:
        settings["params"] = airflow_params(plan.params)
    zone = _timezone(plan, dag_kwargs)
    schedule = settings.pop("schedule", plan.options.get("schedule"))
    dag = sdk.DAG(plan.id, schedule=airflow_schedule(schedule, zone), **settings)
    dag.timezone = zone
    return dag


def _airflows_arguments(plan: DagPlan) -> dict[str, Any]:
    """Return the Dag's `airflow=`, with its template folders found from the file that has it."""
    given = plan.options.get("airflow", {})
    arguments = {name: value for name, value in given.items() if value is not None}
    if folders := as_list(arguments.get("template_searchpath")):
        site: Any = plan.option_sites["airflow"]
        beside = os.path.dirname(site.code.co_filename)
        arguments["template_searchpath"] = [
            os.path.abspath(os.path.join(beside, folder)) for folder in folders
        ]
    return arguments


def _timezone(
    plan: DagPlan, dag_kwargs: Mapping[str, Any]
) -> pendulum.Timezone | pendulum.FixedTimezone:
    start = dag_kwargs.get("start_date")
    if "start_date" not in plan.options:
        start = start or dag_kwargs.get("default_args", {}).get("start_date")
    if "timezone" not in plan.options and isinstance(start, datetime):
        return pendulum.instance(start).timezone or pendulum.UTC
    return pendulum.timezone(plan.timezone or "UTC")


def _connect(dag: sdk.DAG, plan: DagPlan, groups: Mapping[str | None, sdk.TaskGroup]) -> None:
    # The plan's edges are already checked, and `>>` would check each of them again.
    for task in plan.tasks.values():
        node = dag.task_dict[task.id]
        node.upstream_task_ids.update(task.upstream)
        node.downstream_task_ids.update(plan.downstream.get(task.id, ()))
    for link in plan.links:
        upstream, downstream = (
            groups[end] if end in groups else dag.task_dict[end]
            for end in (link.upstream, link.downstream)
        )
        upstream.update_relative(downstream, upstream=False)
        downstream.update_relative(upstream, upstream=True)
    dag.edge_info.update(edge_labels(plan))
