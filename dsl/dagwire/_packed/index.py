"""The task index: a hash table in the bundle, so that finding one task reads only that task."""

from __future__ import annotations

import marshal
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from dagwire._packed.bootstrap import BundleFile, Extent

    Entry = tuple[str, str, bytes | None]
    """The import root and the module of the task's Dag, and the frozen task if there is one."""

_FIELD = 8
_SLOT = 3 * _FIELD
# Later versions mark shared objects, so equal data could give different bytes.
MARSHAL_VERSION = 2


def write_index(
    entries: Mapping[tuple[str, str], Entry], append: Callable[[bytes], Extent]
) -> tuple[int, int]:
    """Gives the table's offset and its number of slots."""
    buckets: list[dict[tuple[str, str], Entry]] = [{} for _ in range(len(entries) // 2 + 1)]
    for key, entry in entries.items():
        buckets[_slot(key, len(buckets))][key] = entry
    extents = [append(marshal.dumps(bucket, MARSHAL_VERSION)) for bucket in buckets]
    table = b"".join(number.to_bytes(_FIELD) for extent in extents for number in extent)
    return append(table)[0], len(buckets)


def look_up(bundle: BundleFile, dag_id: str, task_id: str) -> Entry | None:
    table, slots = bundle.header["index"]
    slot = bundle.read(table + _SLOT * _slot((dag_id, task_id), slots), _SLOT)
    offset, size, crc = (int.from_bytes(slot[at : at + _FIELD]) for at in range(0, _SLOT, _FIELD))
    if offset + size > table:
        raise bundle.damaged()
    entry: Entry | None = bundle.load((offset, size, crc)).get((dag_id, task_id))
    return entry


def _slot(key: tuple[str, str], slots: int) -> int:
    return zlib.crc32("\0".join(key).encode()) % slots
