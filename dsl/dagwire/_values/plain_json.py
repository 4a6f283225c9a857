"""Values for the places that hold only plain JSON: a run's params, and an asset event's extra.

They carry no notes, because anyone who starts a run or posts an event can write them. So the
receiver's type builds the value, and the sender proves beforehand what that will give.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec

from dagwire._values.codec import Codec, ValueMismatchError, codec_for
from dagwire._values.notes import notes_in, without_notes
from dagwire._values.sameness import require_same

_OF_RECORDS = frozenset({"built", "subclass", "member"})
"""The parts of a note without which a value may arrive unequal."""
_WHY = (
    "only plain JSON is sent here, which the declared type reads and validates again; declare the "
    "value's own class, give a datetime in UTC, and set a model's generated fields yourself"
)


def to_equal_json(value: object, annotation: Any) -> Any:
    """Return the JSON that a person would write for a param.

    Raises ValueMismatchError if a record in it would be read as one that is not equal.
    """
    codec = codec_for(annotation)
    encoded = codec.encode(value)
    if not any(_OF_RECORDS & note.keys() for note, _ in notes_in(encoded)):
        return without_notes(encoded)
    for plain in _spellings(codec, value, encoded):
        if (arrived := codec.decode(plain)) == value:
            return plain
    require_same(value, arrived)
    return plain


def to_lossless_json(value: object, annotation: Any) -> Any:
    """Return JSON that reads back as `value` would cross an edge. Raises ValueMismatchError."""
    codec = codec_for(annotation)
    encoded = codec.encode_with_classes(value)
    if without_notes(encoded) is encoded:
        return encoded
    for plain in _spellings(codec, value, encoded):
        arrived = codec.decode(plain)
        if is_same_json(codec.encode_with_classes(arrived), encoded):
            return plain
    try:
        require_same(value, arrived)
    except ValueMismatchError as error:
        raise ValueMismatchError(f"{error}: {_WHY}") from None
    raise ValueMismatchError(f"a subclass in this value would arrive as its base: {_WHY}")


def is_same_json(one: Any, other: Any) -> bool:
    """Return whether both are the same JSON text, with their keys in the same order."""
    return msgspec.json.encode(one) == msgspec.json.encode(other)


def _spellings(codec: Codec, value: object, encoded: Any) -> Iterator[Any]:
    """Yield the value's JSON, first without the fields that its models have unset."""
    if any("unset" in note for note, _ in notes_in(encoded)):
        yield without_notes(codec.encode_set_fields(value))
    yield without_notes(encoded)
