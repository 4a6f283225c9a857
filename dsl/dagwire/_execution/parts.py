"""Takes one part of an encoded value, or gives the whole of it a wider type."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from dagwire._model.inputs import Part, PathStep
from dagwire._values.codec import ValueMismatchError, codec_for, convert
from dagwire._values.tables.access import StoreAccess, using


def part_of(plain: Any, part: Part, store: StoreAccess) -> Any:
    """Return the encoded part. A table that is only passed on is neither read nor written again."""
    if codec_for(part.source_type).needs_store:
        # This fails wherever the user's own code, or a step into a table, needs the real thing.
        with suppress(Exception), using(store, "nothing"):
            return _part_of(plain, part, may_compute=False)
    with using(store, "whole"):
        return _part_of(plain, part, may_compute=True)


def _part_of(plain: Any, part: Part, *, may_compute: bool) -> Any:
    if not part.steps:
        return convert(plain, part.source_type, part.type)
    value = codec_for(part.source_type).decode(plain)
    try:
        for step in part.steps:
            if not may_compute and _is_property(value, step):
                raise LookupError("a property may look inside a table")
            value = getattr(value, step.key) if step.is_attribute else value[step.key]
    except (LookupError, AttributeError, TypeError) as error:
        path = "".join(map(str, part.steps))
        raise ValueMismatchError(f"the value has no `${path}`: {error!r}") from None
    return codec_for(part.type).encode_exactly(value)


def _is_property(value: object, step: PathStep) -> bool:
    attribute = getattr(type(value), step.key, None) if step.is_attribute else None
    return hasattr(attribute, "fget") or hasattr(attribute, "func")
