"""Notes: what an encoded value says beyond its plain JSON, such as the name of a subclass.

A note is an object under the key `__dagwire__`. An encoded object holds it beside its own keys.
Any other JSON value is replaced by an object that holds only the note, with the value inside it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import msgspec

NOTE_KEY = "__dagwire__"
NOTE_MARK = f'"{NOTE_KEY}":'.encode()
"""How a note begins in JSON text."""

Note: TypeAlias = Mapping[str, Any]
NO_NOTE: Note = {}


def with_note(encoded: Any, note: Note) -> Any:
    """Return `encoded` with `note` added to the note that it already has."""
    if not note:
        return encoded
    inner, earlier = split_note(encoded)
    if type(inner) is dict:
        return {**inner, NOTE_KEY: {**earlier, **note}}
    return {NOTE_KEY: {**earlier, **note, "value": inner}}


def split_note(encoded: Any) -> tuple[Any, Note]:
    """Return `encoded` without its own note, and that note. Its parts keep theirs."""
    if type(encoded) is not dict or type(encoded.get(NOTE_KEY)) is not dict:
        return encoded, NO_NOTE
    inner = dict(encoded)
    note = dict(inner.pop(NOTE_KEY))
    return note.pop("value", inner), note


def items_of(encoded: Any) -> Any:
    """Return the encoded items of an encoded list, tuple or set."""
    return split_note(encoded)[0]


def without_notes(encoded: Any) -> Any:
    """Return the plain JSON of an encoded value. With no notes in it, that is the same object."""
    if isinstance(encoded, list | dict) and NOTE_MARK in msgspec.json.encode(encoded):
        return plain_copy(encoded)
    return encoded


def plain_copy(encoded: Any) -> Any:
    """Return a new copy of an encoded value, with no notes at any depth."""
    inner = split_note(encoded)[0]
    while inner is not encoded:  # JSON from outside may hide one note inside another.
        encoded, inner = inner, split_note(inner)[0]
    if type(inner) is list:
        return [plain_copy(item) for item in inner]
    if type(inner) is dict:
        return {key: plain_copy(item) for key, item in inner.items()}
    return inner


def notes_in(encoded: Any, is_in_record: bool = False) -> Iterator[tuple[Note, bool]]:
    """Yield every note in an encoded value, and whether it is inside an object of a named class."""
    inner, note = split_note(encoded)
    if note:
        yield note, is_in_record
    if isinstance(inner, list | dict):
        is_in_record |= isinstance(inner, dict) and "type" in note
        for part in inner.values() if isinstance(inner, dict) else inner:
            yield from notes_in(part, is_in_record)
