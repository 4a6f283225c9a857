"""Separates the user's code from libraries, and finds the files that a late import would run."""

from __future__ import annotations

import dis
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from inspect import CO_VARARGS
from itertools import pairwise
from types import CodeType

import dagwire
import dagwire_generated
from dagwire._sites import is_users

_OUR_FOLDERS = tuple(package.__path__[0] + os.sep for package in (dagwire, dagwire_generated))
_IMPORT_NAME = dis.opmap["IMPORT_NAME"]


@cache
def is_own_file(path: str | None) -> bool:
    """Return whether a file is the user's: not installed, and not part of Python or dagwire."""
    return bool(path and is_users(path) and not path.startswith(_OUR_FOLDERS))


def is_own_module(name: str) -> bool:
    """Return whether the imported module of this name is the user's."""
    module = sys.modules.get(name)
    found = vars(module) if module else {}
    return is_own_file(found.get("__file__") or next(iter(found.get("__path__", ())), None))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and that of each function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@cache
def members_of_self(method: CodeType) -> frozenset[str] | None:
    """Return each `x` of `self.x` in a method, or None if it uses `self` in any other way."""
    if not method.co_argcount:
        return None if method.co_flags & CO_VARARGS else frozenset()
    own, members = method.co_varnames[0], set()
    for inner in nested_code(method):
        if not {"super", "locals", "__class__"}.isdisjoint(inner.co_names):
            return None
        for step, following in pairwise(_steps(inner)):
            # Since Python 3.13, one step may load two variables.
            loaded = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            if ("LOAD_FAST" in step.opname or step.opname == "LOAD_DEREF") and own in loaded:
                if own in loaded[:-1] or not following.opname.endswith(("_ATTR", "_METHOD")):
                    return None
                members.add(following.argval)
    return frozenset(members)


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def imported_names(code: CodeType, package: str) -> Iterator[str]:
    """Yield the name of each module that the `import` statements in `code` may load."""
    for inner in nested_code(code):
        if _IMPORT_NAME not in inner.co_code[::2]:
            continue
        steps = _steps(inner)
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opcode == _IMPORT_NAME and (package or not level.argval):
                parts = resolve_name("." * level.argval + step.argval, package).split(".")
                yield from (".".join(parts[: n + 1]) for n in range(len(parts)))
                yield from (".".join([*parts, member]) for member in members.argval or ())


def sources_of(names: list[str]) -> dict[str, bytes]:
    """Return the source of each of the user's modules among `names`, and of what those import."""
    sources: dict[str, bytes] = {}
    pending, seen = list(names), set(names)
    for name in pending:
        if path := _own_file_of(name):
            with open(path, "rb") as file:
                sources[name] = file.read()
            package = name if path.endswith("__init__.py") else name.rpartition(".")[0]
            code = compile(sources[name], path, "exec", dont_inherit=True)
            found = sorted(set(imported_names(code, package)) - seen)
            seen.update(found)
            pending += found
    return sources


def _own_file_of(module: str) -> str | None:
    for root in sys.path:
        stem = os.path.join(os.path.abspath(root), *module.split("."))
        for path in (os.path.join(stem, "__init__.py"), f"{stem}.py"):
            if is_own_file(path) and os.path.isfile(path):
                return path
    return None
