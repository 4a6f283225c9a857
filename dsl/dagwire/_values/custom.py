"""Classes that msgspec does not know: paths, pydantic models and registered ones."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from dagwire._values.types import class_of, is_pydantic_model


class Conversion(Struct, frozen=True):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    module: str | None = None
    """The module whose import called `register_codec`."""


REGISTERED: dict[type, Conversion] = {}


def conversion_for(cls: Any) -> Conversion | None:
    cls = class_of(cls)
    if cls in REGISTERED:
        return REGISTERED[cls]
    if is_pydantic_model(cls):
        from dagwire._values import pydantic_models

        return Conversion(partial(pydantic_models.dump, cls), partial(pydantic_models.load, cls))
    # Not imported here: a task that has no paths should not wait for pathlib.
    pathlib = sys.modules.get("pathlib")
    if pathlib and isinstance(cls, type) and issubclass(cls, pathlib.PurePath):
        return Conversion(str, cls)
    return None


def decode_custom(cls: Any, plain: Any) -> Any:
    conversion = conversion_for(cls)
    return plain if conversion is None else conversion.decode(plain)
