"""Naming a class in a note, and finding it again in the task that reads the note."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from dagwire._values.mismatch import ValueMismatchError

_known: dict[str, type] = {}


@cache
def name_of(cls: Any) -> str:
    """Return `module:QualifiedName`, with a number added if another class has taken that name."""
    name = first = f"{cls.__module__}:{cls.__qualname__}"
    number = 1
    while _known.setdefault(name, cls) is not cls:
        number += 1
        name = f"{first}#{number}"
    return name


def class_named(name: str) -> type:
    """Return the class that `name_of` named, in this process or another."""
    if name not in _known:
        _known[name] = _find(*name.split(":", 1))
    return _known[name]


def _find(module: str, qualified_name: str) -> type:
    with suppress(ImportError, AttributeError):
        # The sender may have imported the module inside its own body.
        found: Any = sys.modules.get(module) or import_module(module)
        for part in qualified_name.split("."):
            found = getattr(found, part)
        if isinstance(found, type):
            return found
    # A class that a function defines is not in its module. A Dag file's module changes its name.
    namesakes = [cls for cls in _all_classes() if cls.__qualname__ == qualified_name]
    matches = [cls for cls in namesakes if cls.__module__ == module] or namesakes
    if len(matches) != 1:
        raise ValueMismatchError(
            f"the value is a {module}.{qualified_name}, and this task cannot find that class; "
            "define it at the top level of a module"
        )
    return matches[0]


def _all_classes() -> Iterator[type]:
    pending: list[type] = [object]
    seen = set()
    while pending:
        cls = pending.pop()
        if id(cls) not in seen:
            seen.add(id(cls))
            yield cls
            pending += type.__subclasses__(cls)
