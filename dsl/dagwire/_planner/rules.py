"""Finds the ids, options and trigger rules that Airflow would refuse or would run wrongly."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from dagwire._model.defs import DagDef, TaskDef
from dagwire._model.inputs import Collection, Equals, Input, Item, LoopState, Part, Result
from dagwire._model.plan import ParamsPlan, TaskPlan
from dagwire._planner.draft import Draft
from dagwire._problems import Problem, Remark
from dagwire._sites import Site
from dagwire._values.types import admits_none, type_name

_ID = re.compile(r"[\w.-]+")
_GROUP_NAME = re.compile(r"[\w-]+")
_MAX_ID, _MAX_GROUP_NAME = 250, 200

# With a single upstream, these run the task only if that upstream succeeded.
_NEED_ONE_SUCCESS = ("one_success", "none_failed_min_one_success", "all_done_min_one_success")


def id_problems(kind: str, id: object, site: Site | None) -> Iterator[Problem]:
    """Report an id that Airflow refuses. `kind` is "Dag", "task" or "group"."""
    pattern, limit = (_GROUP_NAME, _MAX_GROUP_NAME) if kind == "group" else (_ID, _MAX_ID)
    if not isinstance(id, str):
        yield Problem(f"a {kind} id must be text, not {type(id).__name__}", site)
    elif len(id) > limit:
        message = f"{kind} id {id[:40]!r}... is {len(id)} characters long, with any group's prefix"
        yield Problem(f"{message}; Airflow allows {limit}", site)
    elif not pattern.fullmatch(id) or ".." in id:
        allowed = "letters, digits, '_' and '-'" + ("" if kind == "group" else ", and single dots")
        yield Problem(f"{kind} id {id!r} may hold only {allowed}", site)


def group_problems(draft: Draft) -> Iterator[Problem]:
    """Report each group whose id is not valid, or is already in use."""
    seen: dict[str, Site | None] = {}
    for group in draft.dag._groups:
        yield from id_problems("group", group.name, group.site)
        if group.id in seen or group.id in draft.tasks:
            first = seen.get(group.id) or draft.tasks[group.id].site
            fix = "keep the group in a variable to add to it, or choose another name"
            yield Problem(
                f"duplicate id {group.id!r}", group.site, (Remark("also used", first),), fix
            )
        seen.setdefault(group.id, group.site)


def dag_problems(
    dag: DagDef, options: Mapping[str, Any], params: ParamsPlan | None
) -> Iterator[Problem]:
    """Report Dag options that are valid alone, but not together."""
    sites = dag._options.sites
    yield from id_problems("Dag", dag.id, dag.site.argument("id", 0))
    yield from _date_problems(options, sites)
    schedule = options.get("schedule")
    if options.get("catchup") and "start_date" not in options:
        fix = 'add start_date="2026-01-01T00:00:00Z", or drop catchup'
        yield Problem("catchup=True needs a start_date to catch up from", sites["catchup"], fix=fix)
    if "timezone" not in options and _hides_its_zone(options.get("start_date")):
        message = "start_date's time zone changes its clocks, but does not give its name"
        fix = 'add timezone="America/Chicago", or use zoneinfo.ZoneInfo'
        yield Problem(message, sites.get("start_date") or sites["default_args"], fix=fix)
    if schedule == "@continuous" and options.get("max_active_runs", 2) > 1:
        yield Problem('schedule="@continuous" needs max_active_runs=1', sites["schedule"])
    if params and schedule is not None:
        for field in dataclasses.fields(params.type):
            if field.name not in params.defaults:
                message = (
                    f"the param {field.name!r} needs a default: a scheduled run gives no values"
                )
                yield Problem(message, sites["params"], fix="give it one, or set schedule=None")


def iana_name(moment: datetime) -> str | None:
    """Return the IANA name of the date's time zone, if it has one."""
    # `key` is zoneinfo's and pendulum's, and `zone` is pytz's.
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _hides_its_zone(moment: datetime | None) -> bool:
    if moment is None or iana_name(moment):
        return False
    return moment.replace(month=1, day=1).utcoffset() != moment.replace(month=7, day=1).utcoffset()


def _date_problems(options: Mapping[str, Any], sites: Mapping[str, Site]) -> Iterator[Problem]:
    if "end_date" in options and options["end_date"] < options.get("start_date", _EARLIEST):
        yield Problem("end_date is before start_date, so nothing would ever run", sites["end_date"])


_EARLIEST = datetime.min.replace(tzinfo=UTC)


def task_id_problems(task: TaskDef) -> Iterator[Problem]:
    """Report a task id that Airflow refuses."""
    # A group's prefix would hide a name that is empty or is not text.
    named = task.name and isinstance(task.name, str)
    return id_problems("task", task.id if named else task.name, task.site)


def task_problems(draft: Draft, task: TaskPlan) -> Iterator[Problem]:
    """Report where the task's role or trigger rule does not fit its upstreams and inputs."""
    if task.added:
        yield from id_problems("task", task.id, task.site)
    yield from _date_problems(task.options, task.option_sites)
    rule, rule_site = task.trigger_rule, task.option_sites.get("trigger_rule", task.site)
    if task.role != "work" and "trigger_rule" in task.options:
        if task.is_teardown or rule != "all_success":
            message = f"{task.id!r} is a{'n' * (task.role == 'alert')} {task.role}"
            yield Problem(
                f"{message}, which has its own trigger rule", rule_site, fix="drop trigger_rule"
            )
    if draft.dag.options.get("fail_fast") and rule not in ("all_success", "all_done_setup_success"):
        what = "on_failure" if task.role == "alert" else f"trigger_rule={rule!r}"
        yield Problem(
            f"Airflow cannot run {what} ({task.id!r}) in a Dag with fail_fast=True",
            task.site,
            (Remark("fail_fast is set", draft.dag._options.sites["fail_fast"]),),
            "drop fail_fast" + (", or use on_failure_callback" if task.role == "alert" else ""),
        )
    if task.role == "alert" and task.is_mapped:
        yield Problem("an alert cannot be mapped", task.site, fix="loop inside the task")
    upstream = [draft.tasks[id] for id in draft.upstream[task.id]]
    for other in upstream:
        if other.role == "alert":
            message = f"{task.id!r} cannot follow the alert {other.id!r}, which takes no downstream"
            yield Problem(message, task.site, fix="do that work inside the alert, or add another")
        elif other.role == "setup" and not task.is_teardown and rule != "all_success":
            message = f"{task.id!r} follows the setup {other.id!r}, so Airflow needs it to have"
            fix = "put a task between them, or drop the rule"
            yield Problem(f"{message} trigger_rule='all_success'", task.site, fix=fix)
    if rule != "all_success":
        yield from _absence_problems(task, _certain(task, upstream))


def _certain(task: TaskPlan, upstream: list[TaskPlan]) -> list[str]:
    """Return the upstreams that must have succeeded, under a rule other than all_success."""
    if task.trigger_rule == "all_done_setup_success":
        upstream = [other for other in upstream if other.role == "setup"]
    elif task.trigger_rule not in _NEED_ONE_SUCCESS:
        return []
    return [other.id for other in upstream] if len(upstream) == 1 else []


def _absence_problems(task: TaskPlan, certain: list[str]) -> Iterator[Problem]:
    reason = f"trigger_rule={task.trigger_rule!r}"
    if task.is_teardown:
        reason = "on_failure" if task.role == "alert" else "teardown"
    for name, source in task.inputs.items():
        parameter = task.body.signature.data[name]
        absent = next(_may_be_absent(source, certain), None)
        if absent is None or _maps_over_survivors(task, source):
            continue
        site = task.input_sites.get(name, task.site)
        message = f"{reason} lets {task.id!r} run without a result from {absent!r}"
        if isinstance(source, Item) and not isinstance(source.source, Collection):
            fix = "put the rule on a task before it that returns the list, and map over that"
            yield Problem(f"{message}, and then Airflow has nothing to map over", site, fix=fix)
        elif not (parameter.has_default or admits_none(parameter.type)):
            fix = f"declare it as `{type_name(parameter.type)} | None`, or give it a default"
            if isinstance(source, Collection):
                fix += "; or let its items be None"
            remark = Remark(f"{name!r} is declared", task.body.site_of(name))
            yield Problem(f"{message}, but {name!r} needs one", site, (remark,), fix)


def _maps_over_survivors(task: TaskPlan, source: Input) -> bool:
    """Return whether the task is mapped over those items of a mapped upstream that succeeded."""
    waits_for_all = not task.trigger_rule.startswith(("one_", "always"))
    items = source.source if isinstance(source, Item) else None
    return waits_for_all and isinstance(items, Result) and items.mapped


def _may_be_absent(source: Input, certain: list[str]) -> Iterator[str]:
    if isinstance(source, Result) and source.task_id not in certain:
        yield source.task_id
    elif isinstance(source, Part | Item) or (
        isinstance(source, Equals) and not admits_none(source.type)
    ):
        yield from _may_be_absent(source.source, certain)
    elif isinstance(source, LoopState):
        yield from _may_be_absent(source.start, certain)
    elif isinstance(source, Collection) and not source.sparse:
        for item in source.items:
            yield from _may_be_absent(item, certain)
