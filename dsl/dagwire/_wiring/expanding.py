"""`for_each` and `repeat`: groups whose tasks run for every item, or again and again."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from dagwire._model.defs import GroupDef, TaskDef
from dagwire._model.expansions import GATE_NAME, ExpansionDef, ForEachDef, RepeatDef
from dagwire._model.ref_functions import batch_argument_problems, count_problems
from dagwire._model.refs import UNKNOWN, BodyRef, Ref, TaskRef, literal_copy
from dagwire._planner.added_tasks import GATE, ITEM_RESULT
from dagwire._problems import Problem, report
from dagwire._sites import CallSite, caller
from dagwire._wiring.modifiers import Modifiers

if TYPE_CHECKING:
    from dagwire._model.body import Body
    from dagwire._wiring.twin import Twin

G = TypeVar("G", bound="Twin")
T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S")


@overload
def for_each(
    group: G,
    items: Ref[list[T]] | Ref[tuple[T, ...]] | list[T],
    body: Callable[[G, Ref[T]], Ref[R]],
    *,
    batch: int | None = None,
    concurrency: int = 1,
) -> Ref[list[R]]: ...
@overload
def for_each(
    group: GroupDef,
    items: object,
    body: Callable[[GroupDef, Ref[Any]], TaskDef | Ref[object]],
    *,
    batch: int | None = None,
    concurrency: int = 1,
) -> Ref[list[Any]]: ...
def for_each(
    group: Any,
    items: object,
    body: Callable[[Any, Ref[Any]], object],
    *,
    batch: int | None = None,
    concurrency: int = 1,
) -> Ref[Any]:
    """Run the tasks of `body` once for every item, and give their results in the items' order.

    Args:
        group: A new group, such as `f.group("files")`. It becomes Airflow's mapped task group.
        body: Called once, while wiring, with the group and a reference to one item.
        batch: How many items one task instance takes. It needs a fused group.
        concurrency: How many of a batch's items run at the same time, on threads.
    """
    site = caller()
    definition = _unused_group("for_each", group, body, site)
    if definition is None:
        return UNKNOWN
    problems = batch_argument_problems(batch, concurrency, site)
    definition._refuse(problems)
    definition._expansion = written = ForEachDef(
        site=site,
        items=literal_copy(items),
        name=_item_name(body),
        batch=None if problems else batch,
        concurrency=1 if problems else concurrency,
    )
    written.returned = returned = _checked(body(group, BodyRef(definition)), "for_each", site)
    task = returned._task if isinstance(returned, TaskRef) and returned is not UNKNOWN else returned
    if isinstance(task, TaskDef) and task in definition._members:
        return _closed(definition, written, task)
    return _closed(definition, written, _added(definition, "__result", ITEM_RESULT, site))


@overload
def repeat(
    group: G,
    start: Ref[S],
    body: Callable[[G, Ref[S]], Ref[S]],
    *,
    until: Callable[[Ref[S]], Ref[bool]] | None = None,
    max_iterations: int,
) -> Ref[S]: ...
@overload
def repeat(
    group: G,
    start: S,
    body: Callable[[G, Ref[S]], Ref[S]],
    *,
    until: Callable[[Ref[S]], Ref[bool]] | None = None,
    max_iterations: int,
) -> Ref[S]: ...
@overload
def repeat(
    group: GroupDef,
    start: object,
    body: Callable[[GroupDef, Ref[Any]], TaskDef | Ref[object]],
    *,
    until: Callable[[Ref[Any]], TaskDef | Ref[bool]] | None = None,
    max_iterations: int,
) -> Ref[Any]: ...
def repeat(
    group: Any,
    start: object,
    body: Callable[[Any, Ref[Any]], object],
    *,
    until: Callable[[Ref[Any]], object] | None = None,
    max_iterations: int,
) -> Ref[Any]:
    """Run the tasks of `body` again and again, each pass on the result of the one before.

    Args:
        group: A new group, such as `f.group("refine")`. It becomes Airflow's task loop.
        start: What the first pass gets.
        body: Called once, while wiring, with the group and a reference to the current value.
        until: Gets each pass's result, and says whether to stop. If it is still false after
            `max_iterations` passes, the loop fails. Without it, every pass runs.
    """
    site = caller()
    definition = _unused_group("repeat", group, body, site)
    if definition is None:
        return UNKNOWN
    definition._refuse(count_problems("max_iterations", max_iterations, site))
    definition._expansion = written = RepeatDef(
        site=site, start=literal_copy(start), max_iterations=max_iterations
    )
    written.returned = result = _checked(body(group, BodyRef(definition)), "repeat", site)
    if callable(until) and not isinstance(until, Ref):
        condition = until(result.result if isinstance(result, TaskDef) else result)
        written.until = _checked(condition, "repeat", site, "until")
    elif until is not None:
        fix = "write until=lambda value: value.get(lambda v: v.done)"
        definition._refuse([Problem("until must be a function", site.argument("until"), fix=fix)])
    return _closed(definition, written, _added(definition, GATE_NAME, GATE, site))


def _unused_group(function: str, group: object, body: object, site: CallSite) -> GroupDef | None:
    definition = group._scope.group if isinstance(group, Modifiers) else group
    fix = 'give it a group of its own: f.group("name"), or g.group("name") inside another'
    if not isinstance(definition, GroupDef):
        message = f"{function}() takes a group first"
    elif definition._members or definition._expansion:
        message = f"{function}() needs an empty group, and {definition.id!r} is already in use"
    elif not callable(body) or isinstance(body, Ref):
        message = f"the body of {function}() must be a function"
        report(
            Problem(message, site.argument("body", 2), fix="write lambda g, value: g.task(value)")
        )
        return None
    else:
        return definition
    report(Problem(message, site.argument("group", 0), fix=fix))
    return None


def _checked(
    returned: object, function: str, site: CallSite, argument: str = "body"
) -> Ref[Any] | TaskDef:
    if isinstance(returned, Ref | TaskDef):
        return returned
    message = f"the {argument} of {function}() must return a reference"
    report(
        Problem(
            f"{message}, not {'None' if returned is None else type(returned).__name__}",
            site.argument(argument, 2 if argument == "body" else None),
            fix="return a task's call, a part of its result, or gather(...) of several",
        )
    )
    return UNKNOWN


def _item_name(body: Callable[..., object]) -> str:
    try:
        return list(inspect.signature(body).parameters)[1]
    except (IndexError, TypeError, ValueError):
        return "item"


def _added(group: GroupDef, name: str, body: Body, site: CallSite) -> TaskDef:
    task = TaskDef(name if group.prefix else f"{group.name}{name}", body)
    task.site, task._added = site, True
    group.add_task(task)
    return task


def _closed(group: GroupDef, written: ExpansionDef, last_task: TaskDef) -> Ref[Any]:
    written.last_task, written.size = last_task, len(group._members)
    group._changed()
    return last_task.result
