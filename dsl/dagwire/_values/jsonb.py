"""What PostgreSQL's `jsonb`, the type of Airflow's XCom and conf columns, does to JSON."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite
from typing import Any

_NUL, _NUL_STAND_IN = "\0", "\ufffd"
_FIRST_EXPONENT = 1e16
"""From here on Python writes a float with an exponent, and jsonb returns it as an integer."""
_LARGEST_INT = 2**63 - 1
"""Airflow cannot send a task a much larger integer, and SQLite turns one into a float."""
_SURROGATE = "[\ud800-\udfff]"

# Each pattern starts with a literal, which keeps the search of a large text fast.
_LARGE_FLOAT = re.compile(rb"e(?<=\de)\+?\d+(?![^,\]}])")
_NEGATIVE_ZERO = re.compile(rb"-0\.0(?!\d)")
_ZERO = re.compile(rb"0\.0(?<!\d0\.0)(?!\d)")
_LARGE_FLOAT_STAND_IN = re.compile(rb'e\+\d+"')


def through_jsonb(plain: Any) -> Any:
    """Return `plain` as it comes back from a jsonb column. Raises ValueError for a NUL."""
    kind = type(plain)
    if kind is list:
        return [through_jsonb(item) for item in plain]
    if kind is dict:
        return {through_jsonb(key): through_jsonb(plain[key]) for key in _in_key_order(plain)}
    if kind is float:
        return int(Decimal(repr(plain))) if abs(plain) >= _FIRST_EXPONENT else plain + 0.0
    if kind is str and _NUL in plain:
        raise ValueError("PostgreSQL cannot store text that holds a NUL character")
    return plain


def _in_key_order(keys: Iterable[str]) -> list[str]:
    return sorted(keys, key=lambda key: (len(key.encode()), key))


def changes_key_order(plain: Any) -> bool:
    """Return whether jsonb would put the keys of any object in `plain` in another order."""
    if type(plain) is dict:
        return list(plain) != _in_key_order(plain) or any(map(changes_key_order, plain.values()))
    return type(plain) is list and any(map(changes_key_order, plain))


def unstorable_part(value: object, *, with_numbers: bool = False) -> str | None:
    """Name what jsonb refuses in a value. `with_numbers` counts NaN and infinity too."""
    if isinstance(value, str):
        if _NUL in value:
            return "a NUL character"
        return (
            None if value.isascii() or not re.search(_SURROGATE, value) else "half of a character"
        )
    if isinstance(value, float):
        return repr(value) if with_numbers and not isfinite(value) else None
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple | set):
        for item in value:
            if part := unstorable_part(item, with_numbers=with_numbers):
                return part
    return None


def storable_text(text: str) -> str:
    """Return text that is only shown, with U+FFFD for each character that jsonb refuses."""
    return re.sub(f"{_NUL}|{_SURROGATE}", _NUL_STAND_IN, text) if unstorable_part(text) else text


def changes_scalars(text: bytes) -> bool:
    """Return whether jsonb may change or refuse a number or a string in this JSON text."""
    return b"\\u0000" in text or bool(_NEGATIVE_ZERO.search(text) or _LARGE_FLOAT.search(text))


def with_stand_ins(plain: Any) -> Any:
    """Return `plain` as jsonb can hold it: U+FFFD for each NUL, and text for a very large float."""
    kind = type(plain)
    if kind is list:
        return [with_stand_ins(item) for item in plain]
    if kind is dict:
        return {with_stand_ins(key): with_stand_ins(item) for key, item in plain.items()}
    if kind is float and abs(plain) > _LARGEST_INT:
        return repr(plain)
    return plain.replace(_NUL, _NUL_STAND_IN) if kind is str else plain


def may_hide_scalars(text: bytes) -> bool:
    """Return whether stored JSON text holds a stand-in, or a zero that may have lost its sign."""
    return _NUL_STAND_IN.encode() in text or bool(
        _ZERO.search(text) or _LARGE_FLOAT_STAND_IN.search(text)
    )


def is_fragile_number(plain: Any) -> bool:
    """Return whether SQLite may change this number when it is the whole value."""
    return type(plain) in (int, float) and (plain == 0 or abs(plain) > _LARGEST_INT)


def is_stored_form(stored: Any, plain: Any) -> bool:
    """Return whether `stored` is what a database returns for `plain`, in any order of keys."""
    if stored == plain or stored == through_jsonb(plain):
        return True
    return type(stored) is float and type(plain) is int and stored == float(plain)
