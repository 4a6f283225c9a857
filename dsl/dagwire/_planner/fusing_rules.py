"""Refuses the groups and tasks that would behave differently if they were fused or batched."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagwire._model.callbacks import CALLBACKS
from dagwire._model.operator import OperatorBody
from dagwire._planner.boundaries import runs_per_item
from dagwire._problems import Problem, Remark

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan
    from dagwire._planner.fused_task import FusedTask

RETRY_OPTIONS = ("retries", "retry_delay", "retry_exponential_backoff", "max_retry_delay")
STEP_OPTIONS = (
    *(*RETRY_OPTIONS, *CALLBACKS, "retry_policy", "execution_timeout", "trigger_rule"),
    *("do_xcom_push", "inlets", "outlets", "doc_md", "task_display_name"),
)
"""What each step has for itself. Other options are the Airflow task's, so the steps must agree."""

_LIMITS = ("max_active_tis_per_dag", "max_active_tis_per_dagrun")
_TELL_SOME_SUCCESS_FROM_NONE = ("one_success", "all_failed", "all_done_min_one_success")
_TELL_SKIP_FROM_SUCCESS = ("one_success", "one_done", "all_skipped", "none_failed_min_one_success")


def batching_problems(plan: DagPlan, task: TaskPlan) -> Iterator[Problem]:
    """Refuse a `batch` or a `concurrency` that would do nothing, or would break a limit."""
    if task.batch is None and task.concurrency == 1:
        return
    each = task.for_each
    name, site = (each.group, plan.groups[each.group].site) if each else (task.id, task.site)
    all_in_one = task.fused is not None and not runs_per_item(plan, task)
    if task.batch and all_in_one:
        message = f"the fused group {task.fused!r} runs every item of {name!r} in its one task"
        yield Problem(f"{message}, so batch= cannot split them", site, fix="drop batch=")
    elif each and task.fused != each.group and not all_in_one:
        option = "batch" if task.batch else "concurrency"
        fix = "write f.group(name, fused=True)"
        yield Problem(f"{option}= on for_each() needs a fused group", site, fix=fix)
    elif not (task.batch or all_in_one):
        message = f"concurrency= runs the items of one batch at once, and {name!r} has no batch="
        yield Problem(message, site, fix="add batch=; Airflow already runs instances side by side")
    for limit in _LIMITS if task.concurrency > 1 else ():
        if limit in task.options:
            message = f"concurrency= would let {task.id!r} run more items at once than {limit}"
            yield Problem(f"{message} allows", task.option_sites[limit], fix="drop one of the two")


def fusing_problems(plan: DagPlan, fused: FusedTask) -> Iterator[Problem]:
    """Refuse steps, edges and options whose meaning would change in one Airflow task."""
    yield from _step_problems(fused)
    yield from _outlet_problems(fused)
    yield from _follower_problems(plan, fused)
    if fused.group:
        yield from _option_problems(fused)
        yield from _setup_problems(plan, fused)
        yield from _upstream_problems(plan, fused)


def _step_problems(fused: FusedTask) -> Iterator[Problem]:
    fix = "call it outside the group" if fused.group else "drop batch="
    for step in fused.steps:
        if isinstance(step.body, OperatorBody):
            message = f"Airflow runs the operator {step.id!r} itself, so it cannot be fused"
            yield Problem(f"{message} or batched", step.site, fix=fix)
        elif step.role == "alert":
            message = f"the alert {step.id!r} watches the whole Dag, so it cannot be fused"
            yield Problem(message, step.site, fix=fix)
        elif "map_index_template" in step.options:
            message = f"{step.id!r} has no task instance of its own for map_index_template to name"
            yield Problem(message, step.option_sites["map_index_template"], fix="drop the option")


def _outlet_problems(fused: FusedTask) -> Iterator[Problem]:
    seen = set()
    for step in fused.steps:
        in_own_loop = step.loop is not None and step.loop.gate in fused.ids
        for asset in step.options.get("outlets", ()):
            if asset in seen or in_own_loop or fused.repeats(step):
                message = (
                    f"one Airflow task updates an asset once, and {fused.label} would update "
                    f"{asset.name!r} many times"
                )
                fix = "put outlets= on a task that follows it"
                yield Problem(message, step.option_sites["outlets"], fix=fix)
            seen.add(asset)


def _option_problems(fused: FusedTask) -> Iterator[Problem]:
    written = [step for step in fused.steps if not step.added]
    for name in {name for step in written for name in step.options} - {*STEP_OPTIONS}:
        first = next(step for step in written if name in step.options)
        value = first.options[name]
        for step in written:
            if step.options.get(name) != value:
                own = f"{step.options[name]!r}" if name in step.options else "the default"
                yield Problem(
                    f"{fused.label} is one Airflow task, so its steps need the same {name}: "
                    f"{first.id!r} has {value!r}, and {step.id!r} has {own}",
                    step.option_sites.get(name, step.site),
                    (Remark(f"{first.id!r} gets it", first.option_sites.get(name)),),
                    f"set it for all with f.override({name}=...).group(...), or move one step out",
                )
                break


def _setup_problems(plan: DagPlan, fused: FusedTask) -> Iterator[Problem]:
    inside, tasks = set(fused.ids), plan.tasks
    for step in fused.steps:
        apart = False
        if step.role == "setup":
            followers = [id for id in plan.downstream[step.id] if tasks[id].role != "alert"]
            has_teardown = any(tasks[id].role == "teardown" for id in followers)
            apart = not inside.issuperset(followers) or (bool(fused.followers) and not has_teardown)
        elif step.role == "teardown":
            apart = any(tasks[id].role == "setup" and id not in inside for id in step.upstream)
        if apart:
            message = f"{fused.label} would part the {step.role} {step.id!r} from its other tasks"
            fix = "keep a setup, its work and its teardown in the group, or the first and last out"
            yield Problem(message, step.site, fix=fix)


def _upstream_problems(plan: DagPlan, fused: FusedTask) -> Iterator[Problem]:
    if not (optional := fused.optional_upstream):
        return
    setup = next((id for id in fused.upstream if plan.tasks[id].role == "setup"), None)
    if holder := setup or _holding_back(plan, optional):
        reason = f"{holder!r} can only hold back the whole Airflow task"
    elif plan.options.get("fail_fast"):
        reason = "with fail_fast=True a task runs only if all of its upstreams succeed"
    else:
        return
    message = f"some steps of {fused.label} can run without {optional[0]!r}, but {reason}"
    fix = f"make the whole group wait for {optional[0]!r} with f.after(...).group(...), or split it"
    yield Problem(message, fused.site, fix=fix)


def _holding_back(plan: DagPlan, ids: list[str]) -> str | None:
    """Return a setup or a skipping operator, at or above `ids`, that overrules trigger rules."""
    pending, seen = list(ids), set(ids)
    while pending:
        task = plan.tasks[pending.pop()]
        skips = task.body.skips if isinstance(task.body, OperatorBody) else None
        reaches = task.id in ids or skips not in ("other_branches", "next_tasks")
        if task.role == "setup" or (skips and reaches):
            return task.id
        if not task.is_teardown:
            pending += [id for id in task.upstream if id not in seen]
            seen.update(task.upstream)
    return None


def _follower_problems(plan: DagPlan, fused: FusedTask) -> Iterator[Problem]:
    for id, awaited in fused.followers.items():
        follower = plan.tasks[id]
        rule = follower.trigger_rule
        if fused.batch and rule in _TELL_SOME_SUCCESS_FROM_NONE:
            unseen, fix = "which items of a failed batch succeeded", "use trigger_rule='all_done'"
        elif rule in _TELL_SKIP_FROM_SUCCESS and len(awaited) < len(fused.exits):
            unseen, fix = f"whether the step {awaited[0]!r} was skipped", "move it into the group"
        elif rule == "one_done" and fused.optional_upstream:
            unseen, fix = f"whether the step {awaited[0]!r} ran", "move it into the group"
        else:
            continue
        message = f"trigger_rule={rule!r} on {id!r} needs to know {unseen}"
        site = follower.option_sites.get("trigger_rule", follower.site)
        yield Problem(f"{message}, but Airflow sees only {fused.label}", site, fix=fix)
