"""Making a changed copy of an input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict, replace

from dagwire._model.inputs import Constant, Input


def replace_parts(source: Any, new: Callable[[Input], Input | None]) -> Any:
    """Return `source` with each input in it, at any depth, replaced by what `new` gives for it.

    Where `new` gives None, that input stays, and the inputs inside it are looked at.
    """
    if type(source) is tuple:
        return tuple(replace_parts(item, new) for item in source)
    if not isinstance(source, Input):
        return source
    if (replacement := new(source)) is not None:
        return replacement
    if isinstance(source, Constant):
        return source
    return replace(source, **{k: replace_parts(v, new) for k, v in asdict(source).items()})
