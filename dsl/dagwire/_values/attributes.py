"""Stores what an object holds beside its fields, such as what its `__post_init__` has set."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

from dagwire._values.form import Form, Sending
from dagwire._values.mismatch import LimitError, ValueMismatchError
from dagwire._values.notes import Note
from dagwire._values.sameness import compares_by_identity, is_same


@cache
def recomputed_names(cls: Any) -> frozenset[str]:
    """Return the attributes that an instance fills in again by itself."""
    cached = (
        name
        for base in cls.__mro__
        for name, member in vars(base).items()
        if isinstance(member, cached_property)
    )
    return frozenset({"__orig_class__", "_attrs_cached_hash", *cached})


def attributes_note(
    attributes: Mapping[str, Any],
    construct: Callable[[], Mapping[str, Any]],
    any_form: Form,
    sending: Sending,
    depth: int,
) -> Note:
    """Return the note that brings `attributes` to the receiver.

    Each is stored, or else made again by the object's own code, whose results `construct` gives.
    A private one may be a secret, so it is stored only if that code does not give it back.
    """

    @cache
    def constructed() -> Mapping[str, Any]:
        try:
            return construct()
        except Exception:  # The code may refuse fields that it has already changed once.
            return {}

    def comes_back(name: str) -> bool:
        return name in constructed() and is_same(attributes[name], constructed()[name])

    stored = {}
    for name, value in attributes.items():
        if name.startswith("_") and comes_back(name):
            continue
        try:
            stored[name] = any_form.encode(value, sending, depth)
        except LimitError as error:
            raise error.inside(f".{name}") from None
        except ValueMismatchError as error:
            # Something like a lock or a client is never equal to another, and a new one will do.
            cls = type(value)
            is_renewed = compares_by_identity(cls) and type(constructed().get(name)) is cls
            if not (is_renewed or comes_back(name)):
                raise error.inside(f".{name}") from None
    note: dict[str, Any] = {"attributes": stored} if stored else {}
    return note | ({"construct": True} if len(stored) < len(attributes) else {})
