"""Names a class in a note, and finds it again in the task that reads the note."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from inspect import CO_OPTIMIZED
from types import CodeType
from typing import Any

from dagwire._values.mismatch import ValueMismatchError

_STANDARD_VALUE_MODULES = ("calendar", "http", "pathlib", "signal", "socket", "ssl", "urllib")
"""The modules of Python's own with enums, named tuples or paths, which a task may not have yet."""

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
    with suppress(ImportError, AttributeError, ValueError):
        found: Any = sys.modules.get(module)
        # The sender may have imported the module inside its own body.
        if found is None and _defines_class(module, qualified_name.partition(".")[0]):
            found = import_module(module)
        for part in qualified_name.split("."):
            found = getattr(found, part)
        if isinstance(found, type) and found.__qualname__ == qualified_name:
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


def _defines_class(module: str, name: str) -> bool:
    """Return whether a module defines this class, judged without running it.

    Stored data gives both names, and must not be able to start a script or a command.
    """
    parts = module.split(".")
    if parts[0] in sys.stdlib_module_names:
        return parts[0] in _STANDARD_VALUE_MODULES
    for end in range(1, len(parts) + 1):  # To find a module, Python imports what is above it.
        spec: Any = find_spec(".".join(parts[:end]))
        if not spec or (end < len(parts) and spec.submodule_search_locations is None):
            return False
    code = spec.loader.get_code(module)
    if code is None or "__main__" in parts:
        return False
    bodies = (each for each in code.co_consts if isinstance(each, CodeType))
    # A class with type parameters is inside a function. `namedtuple("Point", ...)` has no body.
    return any(
        body.co_name == f"<generic parameters of {name}>"
        or (body.co_name == name and not body.co_flags & CO_OPTIMIZED)
        for body in bodies
    ) or (name in code.co_consts and name in code.co_names)


def _all_classes() -> Iterator[type]:
    pending: list[type] = [object]
    seen = set()
    while pending:
        cls = pending.pop()
        if id(cls) not in seen:
            seen.add(id(cls))
            yield cls
            pending += type.__subclasses__(cls)
