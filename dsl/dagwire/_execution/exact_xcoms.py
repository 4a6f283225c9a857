"""Stores an encoded value as XComs, and fetches it exactly as it was stored.

The XCom itself is plain JSON. A second one holds an exact copy where the database would change it.
"""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagwire._values.exact_copy import Parts, Traits, join, may_have_copy, split
from dagwire._values.notes import items_of, without_notes

if TYPE_CHECKING:
    from dagwire._execution.services import XComs
    from dagwire._model.inputs import Result

COPY_PREFIX = "dagwire_exact_"
_LONGEST_KEY_KEPT_WHOLE = 480
_ANY_TYPE = Traits()


def copy_key(key: str) -> str:
    """Return the key of the XCom that holds the exact copy of the XCom `key`."""
    if len(key) > _LONGEST_KEY_KEPT_WHOLE:  # Airflow's column holds 512 characters.
        key = f"{key[:_LONGEST_KEY_KEPT_WHOLE]}_{zlib.crc32(key.encode()):08x}"
    return COPY_PREFIX + key


def store(
    xcoms: XComs,
    key: str,
    encoded: Any,
    traits: Traits = _ANY_TYPE,
    *,
    is_mapped_over: bool = False,
    length: int | None = None,
) -> None:
    """Store an XCom of the running task, which later tasks read with `fetch`.

    `length` is how many instances a task that is mapped over it gets, if not one for each item.
    """
    if xcoms.keeps_exact:
        xcoms.set(key, encoded)
        return
    run = xcoms.run
    parts = split(encoded, traits, in_sequence=run.map_index >= 0 or run.loop_pass > 0)
    if parts.copy is not None:  # First, so that nobody can read the value without it.
        xcoms.set(copy_key(key), parts.copy)
    if is_mapped_over:
        items = items_of(parts.plain)
        xcoms.set(key, items, len(items) if length is None else length)
    else:
        xcoms.set(key, parts.plain)


def store_by_key(xcoms: XComs, key: str, encoded: Any, keys_with_copies: set[str]) -> None:
    """Store an XCom that a task may set again. `keys_with_copies` is kept up to date."""
    parts = Parts(encoded, None) if xcoms.keeps_exact else split(encoded, _ANY_TYPE)
    if parts.copy is not None or key in keys_with_copies:
        xcoms.set(copy_key(key), parts.copy)
        keys_with_copies.add(key)
    xcoms.set(key, parts.plain)


def fetch(xcoms: XComs, source: Result) -> Any:
    """Return the encoded value that `source` selects, or None if there is none."""
    if xcoms.keeps_exact:
        return xcoms.read(source)
    single = replace(source, batched=False, hides_changes=source.hides_changes or source.batched)
    stored = xcoms.read(single)
    if stored is None:
        return None
    if not source.mapped or source.select in ("previous_pass", "last_pass"):
        if not may_have_copy(stored, single.hides_changes):
            return stored
        return join(stored, xcoms.read(_copies_of(single)))[0]
    results = _joined(xcoms, single, stored)
    return ([item for batch in results for item in batch] or None) if source.batched else results


def fetch_item(xcoms: XComs, source: Result, position: int) -> Any:
    """Return one of a mapped task's encoded results, without the others if that is possible."""
    stored = xcoms.mapped_result(source, position)
    if stored is None or xcoms.keeps_exact or not may_have_copy(stored, source.hides_changes):
        return stored
    if source.hides_changes:  # Then every instance stored a copy, so the positions agree.
        encoded, is_exact = join(stored, xcoms.mapped_result(_copies_of(source), position))
        if is_exact:
            return encoded
    if not xcoms.count_mapped_results(_copies_of(source)):
        return without_notes(stored)
    return _joined(xcoms, source, xcoms.mapped_results(source))[position]


def fetch_by_key(
    xcoms: XComs, key: str, task_id: str, dag_id: str, run_id: str, map_index: int
) -> Any:
    """Return any task's encoded XCom, or None if there is none."""
    stored = xcoms.get(key, task_id, dag_id, run_id, map_index)
    if stored is None or xcoms.keeps_exact or isinstance(stored, bool):
        return stored
    return join(stored, xcoms.get(copy_key(key), task_id, dag_id, run_id, map_index))[0]


def _copies_of(source: Result) -> Result:
    return replace(source, key=copy_key(source.key))


def _joined(xcoms: XComs, source: Result, stored: list[Any]) -> list[Any]:
    """Return a mapped task's results, each joined with its copy. The copies are in their order."""
    wanting = [
        position for position, one in enumerate(stored) if may_have_copy(one, source.hides_changes)
    ]
    copies = iter(xcoms.mapped_results(_copies_of(source)) if wanting else ())
    results, copy = list(stored), next(copies, None)
    for position in wanting:
        results[position], was_used = join(stored[position], copy)
        if was_used:
            copy = next(copies, None)
    return results
