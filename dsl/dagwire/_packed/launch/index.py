"""A hash table in the bundle, so that finding one task reads only that task."""

from __future__ import annotations

import marshal
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from dagwire._packed.launch.bootstrap import BundleFile, Extent

_FIELD = 8
_SLOT = 3 * _FIELD
# Later versions mark shared objects, so equal data could give different bytes.
MARSHAL_VERSION = 2


def write_index(
    entries: Mapping[tuple[str, ...], object], append: Callable[[bytes], Extent]
) -> tuple[int, int]:
    """Write the entries through `append`. Return the table's offset and its number of slots."""
    buckets: list[dict[tuple[str, ...], object]] = [{} for _ in range(len(entries) // 2 + 1)]
    for key, entry in entries.items():
        buckets[_slot(key, len(buckets))][key] = entry
    extents = [append(marshal.dumps(bucket, MARSHAL_VERSION)) for bucket in buckets]
    table = b"".join(number.to_bytes(_FIELD) for extent in extents for number in extent)
    return append(table)[0], len(buckets)


def look_up(bundle: BundleFile, index: str, *key: str) -> Any:
    """Return an entry, or None. The header keeps what `write_index` returned under `index`."""
    table, slots = bundle.header[index]
    slot = bundle.read(table + _SLOT * _slot(key, slots), _SLOT)
    offset, size, crc = (int.from_bytes(slot[at : at + _FIELD]) for at in range(0, _SLOT, _FIELD))
    if offset + size > table:
        raise bundle.damaged()
    return bundle.load((offset, size, crc)).get(key)


def _slot(key: tuple[str, ...], slots: int) -> int:
    return zlib.crc32("\0".join(key).encode(errors="replace")) % slots
