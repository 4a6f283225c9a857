"""Checking and encoding values that hold others, given encoders for what they hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Any

import msgspec

from dagwire._values.mismatch import ValueMismatchError, expected
from dagwire._values.scalars import Encoder, encode_bool, encode_str

MAX_DEPTH = 100
"""Airflow's own validation of JSON gives up not far above this."""


def deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise ValueMismatchError(f"it contains itself, or is nested over {MAX_DEPTH} levels deep")
    return depth + 1


def items_of(values: Iterable[Any], encode: Encoder, depth: int) -> list[Any]:
    depth = deeper(depth)
    plain: list[Any] = []
    try:
        for value in values:
            plain.append(encode(value, depth))
    except ValueMismatchError as error:
        error.steps.append(f"[{len(plain)}]")
        raise
    return plain


def in_stable_order(plain: list[Any]) -> list[Any]:
    """A set's items, in an order that does not depend on the hash seed."""
    try:
        return sorted(plain)
    except TypeError:
        return sorted(plain, key=msgspec.json.encode)


def sequence_encoder(name: str, item: Encoder, accepted: tuple[type[Any], ...]) -> Encoder:
    def encode(value: Any, depth: int) -> Any:
        if not isinstance(value, accepted) or isinstance(value, str | bytes):
            raise expected(name, value)
        plain = items_of(value, item, depth)
        return in_stable_order(plain) if isinstance(value, AbstractSet) else plain

    return encode


def tuple_encoder(name: str, cls: type, items: Sequence[Encoder]) -> Encoder:
    def encode(value: Any, depth: int) -> Any:
        if not isinstance(value, cls) or not isinstance(value, tuple):
            raise expected(name, value)
        if len(value) != len(items):
            raise ValueMismatchError(f"expected {len(items)} items, got {len(value)}")
        return items_of(zip(items, value, strict=True), lambda pair, d: pair[0](pair[1], d), depth)

    return encode


def dict_encoder(key: Encoder, item: Encoder) -> Encoder:
    def encode(value: Any, depth: int) -> Any:
        if type(value) is not dict and not isinstance(value, Mapping):
            raise expected("dict", value)
        depth = deeper(depth)
        plain = {}
        for name, inner in value.items():
            try:
                text = key(name, depth)
                if type(text) is not str:
                    text = _key_text(text, name)
            except ValueMismatchError as error:
                raise ValueMismatchError(f"a dict key does not fit: {error}") from None
            try:
                plain[text] = item(inner, depth)
            except ValueMismatchError as error:
                error.steps.append(f"[{name!r}]")
                raise
        if len(plain) < len(value):
            raise ValueMismatchError("two keys of this dict are the same as JSON text")
        return plain

    return encode


def _key_text(plain: object, key: object) -> str:
    if type(plain) not in (int, float):
        raise expected("text or a number", key)
    return repr(plain)


def record_encoder(cls: type, fields: Sequence[tuple[str, str, Encoder]]) -> Encoder:
    """`fields` gives each attribute, its JSON name and its encoder."""
    unset = msgspec.UNSET
    # Text and flags need no more than a look at their class, which saves a call for each.
    as_is: dict[Encoder, type] = {encode_str: str, encode_bool: bool}
    steps = [(*field, as_is.get(field[2])) for field in fields]

    def encode(value: Any, depth: int) -> Any:
        if not isinstance(value, cls):
            raise expected(cls.__name__, value)
        depth = deeper(depth)
        plain = {}
        try:
            for attribute, name, field, ready in steps:
                inner = getattr(value, attribute, unset)
                if type(inner) is ready:
                    plain[name] = inner
                elif inner is not unset:
                    plain[name] = field(inner, depth)
        except ValueMismatchError as error:
            error.steps.append(f".{attribute}")
            raise
        return plain

    return encode


def typed_dict_encoder(
    name: str, fields: Mapping[str, Encoder], required: Sequence[str]
) -> Encoder:
    def encode(value: Any, depth: int) -> Any:
        if not isinstance(value, dict):
            raise expected(name, value)
        for key in required:
            if key not in value:
                raise ValueMismatchError(f"{name} needs the key {key!r}")
        depth = deeper(depth)
        plain = {}
        try:
            for key, inner in value.items():
                if key in fields:
                    plain[key] = fields[key](inner, depth)
        except ValueMismatchError as error:
            error.steps.append(f".{key}")
            raise
        return plain

    return encode


def union_encoder(name: str, members: Sequence[Encoder]) -> Encoder:
    def encode(value: Any, depth: int) -> Any:
        for member in members:
            try:
                return member(value, depth)
            except ValueMismatchError as error:
                if error.steps or not error.wrong_type:  # The right member, and a bad value.
                    raise
        raise expected(name, value)

    return encode
