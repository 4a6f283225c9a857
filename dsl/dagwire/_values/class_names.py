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


def class_named(name: str, base: type = object) -> type:
    """Return the class that `name_of` named, in this process or another.

    A function may have defined several classes of that name. A subclass of `base` is preferred.
    """
    found = _known.get(name)
    return found if found and issubclass(found, base) else _find(name, base)


@cache
def _find(name: str, base: type) -> type:
    module, _, qualified_name = name.partition("#")[0].partition(":")
    with suppress(ImportError, AttributeError):
        # The sender may have imported the module inside its own body.
        found: Any = sys.modules.get(module) or import_module(module)
        for part in qualified_name.split("."):
            found = getattr(found, part)
        if isinstance(found, type):
            return found
    # A class that a function defines is not in its module. A Dag file's module changes its name.
    namesakes = [cls for cls in _all_classes() if cls.__qualname__ == qualified_name]
    namesakes = [cls for cls in namesakes if issubclass(cls, base)] or namesakes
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
