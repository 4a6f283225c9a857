"""Keeps a secret that a value's own JSON leaves out from being stored in its notes."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from dagwire._execution.secrets import secrets_within
from dagwire._values.mismatch import ValueMismatchError
from dagwire._values.notes import NOTE_MARK, notes_in, plain_copy

_PARTS = ("attributes", "fields", "extra")
"""The parts of a note that hold data, by name."""


def refuse_hidden_secrets(encoded: Any, known: Collection[str]) -> None:
    """Raise ValueMismatchError if a note holds a secret that the plain JSON does not show."""
    text = msgspec.json.encode(encoded)
    if NOTE_MARK not in text or not any(f'"{part}":'.encode() in text for part in _PARTS):
        return
    shown = msgspec.json.encode(plain_copy(encoded))
    for name, plain in _kept_in_notes(encoded):
        named = [each for each in secrets_within({name: plain}) if not _is_number(each)]
        written = msgspec.json.encode(plain).decode()
        for secret in (*named, *(each for each in known if each in written)):
            if msgspec.json.encode(secret)[1:-1] not in shown and secret.encode() not in shown:
                raise ValueMismatchError(
                    f"{name!r} holds a secret, which would be stored although the value's JSON "
                    "leaves it out; remove it, and fetch it in the task that needs it"
                )


def _kept_in_notes(encoded: Any) -> Iterator[tuple[str, Any]]:
    """Yield each attribute or field that only a note holds, as plain JSON."""
    for note, _ in notes_in(encoded):
        for part in _PARTS:
            kept = note.get(part) or {}
            yield from plain_copy(kept).items()
            yield from _kept_in_notes(list(kept.values()))


def _is_number(text: str) -> bool:
    """Return whether the text is a number, which is no secret under a name like `_token_count`."""
    return text.lstrip("-").replace(".", "", 1).isdigit()
