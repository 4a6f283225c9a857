"""What a task leaves behind when it succeeds."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from dagwire._execution.exact_xcoms import store
from dagwire._execution.secrets import SECRET_LIST_FIX, masked_value
from dagwire._execution.services import Outcome, Services
from dagwire._execution.signals import Fail
from dagwire._model.fusion import batch_key
from dagwire._model.inputs import RESULT_KEY, Variable, origins
from dagwire._values.codec import codec_for
from dagwire._values.exact_copy import Traits
from dagwire._values.notes import items_of

if TYPE_CHECKING:
    from dagwire._model.assets import AssetEvent
    from dagwire._model.plan import TaskPlan


def refuse_to_store_secrets(task: TaskPlan, plain: Any, secrets: Collection[str]) -> None:
    """Fail a task that dagwire added, if its result holds a secret from a Variable."""
    if not (task.added and secrets):
        return
    read = (leaf for source in task.inputs.values() for leaf in origins(source))
    keys = [leaf.key for leaf in read if isinstance(leaf, Variable)]
    if keys and masked_value(plain, secrets) != plain:
        message = f"Variable {keys[0]!r} holds a secret, which {task.id!r} would store in clear"
        raise Fail(f"{message}, as an XCom; {SECRET_LIST_FIX}")


def store_result(task: TaskPlan, services: Services, plain: Any) -> None:
    """Store a result, with the length that Airflow needs if a task is mapped over it."""
    # A mapped instance pushes None too, which keeps its place in the list.
    keeps_place = services.run.map_index >= 0
    if task.options.get("do_xcom_push", True) and (plain is not None or keeps_place):
        # A fused task's result is not of its body's type.
        traits = Traits() if task.fusion else codec_for(task.body.signature.returns).traits
        if task.splits:
            _store_in_batches(services, plain, traits, task.splits)
        else:
            store(services.xcoms, RESULT_KEY, plain, traits, is_mapped_over=task.feeds_mapping)


def _store_in_batches(services: Services, plain: Any, traits: Traits, size: int) -> None:
    """Store a list, and each batch of it apart, so that an instance fetches only its own items."""
    items = items_of(plain)
    starts = range(0, len(items), size)
    try:
        store(services.xcoms, RESULT_KEY, plain, traits, is_mapped_over=True, length=len(starts))
    except Exception as error:
        error.add_note(
            f"{len(items):,} items with batch={size} make {len(starts):,} task instances. "
            "Airflow allows [core] max_map_length of them, which is 1,024 by default."
        )
        raise
    for index, start in enumerate(starts):
        store(services.xcoms, batch_key(index), items[start : start + size])


def succeeded(
    task: TaskPlan,
    plain: Any,
    events: Sequence[AssetEvent],
    skipped: Iterable[str],
    stops_loop: bool | None = None,
) -> Outcome:
    """Return the outcome of a success that skips these tasks."""
    for_item = task.for_each.members if task.for_each else ()
    return Outcome(
        "success",
        plain,
        events=events,
        skipped=[id for id in skipped if id not in for_item],
        skipped_for_item=[id for id in skipped if id in for_item],
        stops_loop=stops_loop,
    )
