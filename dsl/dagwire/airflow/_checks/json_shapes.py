"""Compares the JSON that a value travels as with an operator's annotation."""

from __future__ import annotations

import datetime
from collections import abc
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, Literal, get_args, get_origin
from uuid import UUID

from dagwire._values.types import class_of, is_record, is_typed_dict, members

_NATIVE = (bool, int, float, str, list, dict, type(None))
_SENT_AS_TEXT = (datetime.date, datetime.time, Decimal, PurePath, UUID)
_SENT_AS_LIST = (tuple, set, frozenset, abc.Sequence)
_MAX_DEPTH = 8


def misfit(sent: Any, wanted: Any, *, as_json: bool, levels: int = _MAX_DEPTH) -> bool:
    """Return whether some value of the type `sent` cannot be a `wanted`. What is not known fits.

    Args:
        as_json: The value arrives as plain JSON, as dagwire sends it. Airflow's own XComs bring
            other classes back as they were.
        levels: How deep to compare. With 1, the items of a list or dict are left out.
    """
    if levels == 0:
        return False
    # None is ignored: it may never be sent, and many operators accept it without declaring it.
    kinds = [kind for kind in members(sent) if kind is not type(None)]
    return any(
        not any(_fits(kind, option, as_json, levels) for option in members(wanted))
        for kind in kinds
    )


def json_class(kind: Any, as_json: bool) -> type | None:
    """Return the class in which a value of this type arrives, or None if that is not known."""
    cls = class_of(kind)
    if cls in _NATIVE:
        native: type = cls
        return native
    if not (as_json and isinstance(cls, type)) or issubclass(cls, Enum):
        return None
    if issubclass(cls, _SENT_AS_TEXT):
        return str
    if cls in _SENT_AS_LIST:
        return list
    # A named tuple, and a model with a serializer of its own, can be sent as something else.
    is_plain_record = is_record(cls) and not (issubclass(cls, tuple) or hasattr(cls, "model_dump"))
    return dict if is_plain_record or cls is abc.Mapping else None


def _fits(kind: Any, wanted: Any, as_json: bool, levels: int) -> bool:
    arrives, target = json_class(kind, as_json), class_of(wanted)
    if get_origin(wanted) is Literal:
        return arrives is None or any(type(value) is arrives for value in get_args(wanted))
    if arrives is None or target is Any or not isinstance(target, type):
        return True
    if is_typed_dict(target):
        return arrives is dict
    if getattr(target, "_is_protocol", False):
        return True
    if issubclass(target, Enum):
        return issubclass(target, arrives)
    is_widened = (arrives, target) in ((int, float), (list, tuple), (list, set), (list, frozenset))
    if not (is_widened or issubclass(arrives, target)):
        return False
    # Only the items of a list and the values of a dict are compared.
    count = 2 if arrives is dict else 1
    if class_of(kind) is tuple or not count == len(get_args(kind)) == len(get_args(wanted)):
        return True
    return not misfit(get_args(kind)[-1], get_args(wanted)[-1], as_json=as_json, levels=levels - 1)
