"""A digest of the code that a task would run, with the helpers, constants and types that it uses.

It is taken from the live objects, so comments and line numbers do not count, and a constant counts
by its value.
"""

from __future__ import annotations

import sys
from collections.abc import Collection
from hashlib import blake2b
from types import FunctionType, ModuleType
from typing import Any

from dagwire._wiring import wiring
from dagwire_codegen.running.resuming.descriptions import Description, is_own
from dagwire_codegen.running.resuming.own_code import members_of_self

_FINDS_BY_TEXT = frozenset({"getattr", "attrgetter", "methodcaller", "vars", "__dict__"})
"""Code that uses one of these may reach any member of its class or of a module."""
_CALLED_BY_PYTHON = frozenset(
    {
        *("__new__", "__init__", "__post_init__", "__dataclass_fields__", "__getattr__"),
        *("__getattribute__", "__setattr__", "__call__", "__enter__", "__exit__", "__aenter__"),
        *("__aexit__", "__iter__", "__next__", "__getitem__", "__contains__", "__len__"),
        *("__bool__", "__str__", "__repr__"),
    }
)


class Fingerprints:
    """Takes digests, and describes once what several tasks use."""

    def __init__(self) -> None:
        self._described: dict[object, tuple[object, Description]] = {}

    def of(self, value: object, owner: type | None = None) -> str:
        """Return the digest of `value` and all that it uses.

        Of a module, and of the task's class `owner`, only the members that it can reach count.
        """
        found = [Description(value)]
        reach = _Reach(owner, found[0])
        order: dict[object, int] = {id(base): -1 for base in reach.classes}
        digest = blake2b(sys.version.encode(), digest_size=16)
        for description in found:
            reach.add(description)
            for used in description.uses:
                if id(used) not in order:
                    order[id(used)] = len(order)
                    if isinstance(used, ModuleType):
                        reach.modules.append(used)
                    else:
                        found.append(self._describe(id(used), used, opens=True))
            digest.update(description.digest)
            digest.update(repr([order[id(used)] for used in description.uses]).encode())
            for holder, name in reach.members() if description is found[-1] else ():
                if (key := (id(holder), name)) not in order:
                    order[key] = len(order)
                    found.append(self._describe(key, (name, vars(holder)[name])))
                    reach.given_self += found[-1].uses if isinstance(holder, type) else ()
        return digest.hexdigest()

    def _describe(self, key: object, value: object, *, opens: bool = False) -> Description:
        if key not in self._described:
            self._described[key] = value, Description(value, opens=opens)
        return self._described[key][1]


class _Reach:
    """Which members of the task's class, and of the user's modules, the code so far may reach."""

    def __init__(self, owner: type | None, task: Description) -> None:
        bases = owner.__mro__[:-1] if owner else ()
        self.classes = [base for base in bases if is_own(base)]
        self.modules: list[ModuleType] = []
        self.given_self = list(task.uses)
        """Its functions are the methods that have been reached."""
        self._names: set[str] = set()
        self._words: set[str] = set()
        self._has_library_base = len(bases) > len(self.classes)  # It may call any method.
        self._names_class = False

    def add(self, description: Description) -> None:
        self._names |= description.names
        self._words |= description.words
        self._names_class |= any(used is cls for used in description.uses for cls in self.classes)

    def members(self) -> list[tuple[Any, str]]:
        by_text = self._has_library_base or not _FINDS_BY_TEXT.isdisjoint(self._names)
        names = self._names | self._words if by_text else self._names
        found = [(each, name) for each in self.modules for name in _members(each, names, by_text)]
        if not by_text and any(vars(cls).keys() & names for cls in self.classes):
            names = self._names_on_self()
        return found + [
            (cls, name) for cls in self.classes for name in _members(cls, names, by_text)
        ]

    def _names_on_self(self) -> set[str]:
        """Return the names that are read on `self`, so that `json.load` is not `self.load`.

        This works only if no other code can get hold of the instance.
        """
        methods = [each.__code__ for each in self.given_self if isinstance(each, FunctionType)]
        found = [members_of_self(method) for method in methods]
        if self._names_class or None in found:
            return self._names
        return {name for names in found for name in names or ()}


def _members(holder: Any, names: Collection[str], everything: bool) -> list[str]:
    """Return the members that are named, and with `everything` all but tasks and the wiring."""
    members = vars(holder)
    reached = {name for name in (*names, *_CALLED_BY_PYTHON) if name in members}
    if everything:
        reached.update(
            name
            for name, member in members.items()
            if not (name.startswith("__") or isinstance(member, wiring) or _is_task(member))
        )
    return sorted(reached - {"__dict__", "__builtins__"})


def _is_task(member: object) -> bool:
    return isinstance(member, FunctionType) and "__dagwire_task__" in vars(member)
