"""Splits an encoded value in two: plain JSON for any reader, and an exact copy for dagwire.

The copy is compressed text, so no database changes it. It is made only when the plain JSON, as the
database will return it, is not enough to rebuild the value.
"""

from __future__ import annotations

import zlib
from base64 import b64decode, b64encode
from typing import Any

import msgspec
from msgspec import Struct

from dagwire._values import jsonb
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.notes import NOTE_MARK, plain_copy, without_notes

FORMAT_VERSION = 2


class Traits(Struct, frozen=True):
    """What a declared type says about how its values must be stored. The default fits any type."""

    has_key_order: bool = True
    """It holds a dict, whose keys must keep their order."""
    hides_changes: bool = True
    """Its plain JSON may not show that there is an exact copy, so readers always ask for one."""


class Parts(Struct, frozen=True):
    """What to store for one value."""

    plain: Any
    copy: dict[str, Any] | None


def split(encoded: Any, traits: Traits, *, in_sequence: bool = False) -> Parts:
    """Return what to store for `encoded`.

    Airflow gives the XComs of mapped instances, or of a loop's passes, as a list with no gaps. So
    `in_sequence` makes a copy whenever a reader will ask for one, to keep the two lists in step.
    """
    text = msgspec.json.encode(encoded)
    has_notes, changes_scalars = NOTE_MARK in text, jsonb.changes_scalars(text)
    # Where readers do not always ask for the copy, the notes stay, and tell them to ask.
    plain = plain_copy(encoded) if has_notes and traits.hides_changes else encoded
    if changes_scalars:
        plain = jsonb.with_stand_ins(plain)
    needs_copy = (
        has_notes
        or changes_scalars
        or _changes_on_sqlite(encoded, traits)
        or (traits.has_key_order and jsonb.changes_key_order(encoded))
        or (in_sequence and may_have_copy(plain, traits.hides_changes))
    )
    if not needs_copy:
        return Parts(plain, None)
    data = b64encode(zlib.compress(text, level=1)).decode()
    return Parts(plain, {"version": FORMAT_VERSION, "data": data})


def _changes_on_sqlite(encoded: Any, traits: Traits) -> bool:
    if type(encoded) is float:  # 1.0 comes back as 1, which only a declared float undoes.
        return traits.hides_changes and encoded.is_integer()
    return bool(encoded) and jsonb.is_fragile_number(encoded)


def may_have_copy(stored: Any, hides_changes: bool) -> bool:
    """Return whether a reader of `stored` must ask for its exact copy."""
    if hides_changes or jsonb.is_fragile_number(stored):
        return True
    text = msgspec.json.encode(stored)
    return NOTE_MARK in text or jsonb.may_hide_scalars(text)


def join(stored: Any, copy: Any) -> tuple[Any, bool]:
    """Return the encoded value, and whether `copy` gave it.

    A copy counts only if it agrees with `stored`, which someone may have edited since. Notes count
    only in a copy: they let a record skip its validators, and `stored` may come from anywhere.
    """
    if copy is not None:
        if not isinstance(copy, dict) or copy.get("version") != FORMAT_VERSION:
            raise ValueMismatchError("a newer dagwire stored this value; upgrade to read it")
        text = zlib.decompress(b64decode(copy["data"]))
        encoded = msgspec.json.decode(text)
        plain = plain_copy(encoded) if NOTE_MARK in text else encoded
        if jsonb.changes_scalars(text):
            plain = jsonb.with_stand_ins(plain)
        if jsonb.is_stored_form(without_notes(stored), plain):
            return encoded, True
    return without_notes(stored), False
