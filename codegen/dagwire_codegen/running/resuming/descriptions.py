"""Takes a digest of one Python value, such as a constant, a function or a class.

What cannot be described gets a random digest, so that it never counts as unchanged.
"""

from __future__ import annotations

import copyreg
import marshal
import os
import re
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from types import CodeType, FunctionType, GeneratorType, MappingProxyType, ModuleType
from typing import Any

from dagwire._model.refs import Uncopied
from dagwire._values.custom import REGISTERED
from dagwire_codegen.running.resuming.own_code import (
    imported_names,
    is_own_file,
    is_own_module,
    nested_code,
    sources_of,
)

_SCALARS = frozenset({type(None), bool, int, float, complex, bytes, bytearray, type(...)})
_OPAQUE = frozenset({GeneratorType, memoryview, struct.Struct})
_LONG = 200
"""From this length on, plain data is described in one step."""
_MOST_OBJECTS = 20_000
_WORD = re.compile(r"[^\W\d]\w*")
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_FINDS_GLOBALS = frozenset({"globals", "eval", "exec"})
_IMPORTS_BY_TEXT = frozenset({"import_module", "__import__", "run_path", "run_module"})
_BOOKKEEPING = frozenset(
    {
        *("__builtins__", "__cached__", "__dict__", "__firstlineno__", "__loader__", "__spec__"),
        *("__signature__", "__slotnames__", "__static_attributes__", "__weakref__", "_abc_impl"),
        *("__pydantic_core_schema__", "__pydantic_decorators__", "__pydantic_parent_namespace__"),
        *("__pydantic_serializer__", "__pydantic_validator__"),
    }
)
"""Members that differ between processes, and that only repeat what the others say."""


class Description:
    """The digest of one value. The user's functions, classes and modules in it are only listed.

    With `opens`, the value is itself such a function or class, and its inside is described.
    """

    def __init__(self, value: object, *, opens: bool = False) -> None:
        self.uses: list[Any] = []
        """The user's functions, classes and modules, each of which has its own description."""
        self.names: set[str] = set()
        """The globals and attributes that its code names."""
        self.words: set[str] = set()
        """Its strings that could be such names."""
        self._written: list[object] = []
        self._seen: dict[int, tuple[int, object]] = {}
        try:
            self._add(self._inside(value) if opens else value)
        except Exception:  # Such as a __reduce__ that raises, or data that is too deep.
            self._written.append(os.urandom(16))
        self.digest = blake2b(marshal.dumps(self._written, 2), digest_size=16).digest()
        del self._written, self._seen

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind in _SCALARS:
            self._written.append(value)
        elif kind is str:  # It may be the name of a member, or of an environment variable.
            is_name = value.isidentifier()
            self.words.update([value] if is_name else ())
            self._written.append((value, is_name and value.isupper() and os.environ.get(value)))
        elif is_own(value):
            self._written.append("own")
            self.uses.append(value)
        elif kind is tuple:
            self._add_all("tuple", value)
        elif kind in (list, dict) and not value:
            self._written.append(kind())
        elif id(value) in self._seen:
            self._written.append(["again", self._seen[id(value)][0]])
        else:
            self._seen[id(value)] = len(self._seen), value
            if len(self._seen) > _MOST_OBJECTS:
                raise OverflowError
            self._add_object(value, kind)

    def _add_all(self, label: str, values: Iterable[object]) -> None:
        self._written.append(label)
        for value in values:
            self._add(value)
        self._written.append("end")

    def _add_object(self, value: Any, kind: type) -> None:
        if kind in (set, frozenset):
            value = sorted(value, key=repr)
        if kind in (list, dict, set, frozenset) and len(value) >= _LONG:
            with suppress(ValueError):  # marshal refuses anything but plain data.
                return self._add(marshal.dumps(value, 2))
        if kind in (list, set, frozenset):
            return self._add_all(kind.__name__, value)
        if kind in (dict, MappingProxyType):
            return self._add_all("dict", value.items())
        return self._add_all("object", _parts_of(value, kind))

    def _inside(self, value: Any) -> object:
        if isinstance(value, type):
            members = [each for each in vars(value).items() if each[0] not in _BOOKKEEPING]
            module = vars(sys.modules[value.__module__])
            # A value of a subclass can arrive where the class is declared.
            family: object = value.__bases__, type.__subclasses__(value), type(value)
            named = _named_in(vars(value).get("__annotations__", {}).values(), module)
            return value.__qualname__, members, family, named, REGISTERED.get(value)
        code, module = value.__code__, value.__globals__
        names = dict.fromkeys(name for inner in nested_code(code) for name in inner.co_names)
        self.names.update(names)
        if not _IMPORTS_BY_TEXT.isdisjoint(names):
            raise LookupError("there is no telling what it imports")
        wanted = names if _FINDS_GLOBALS.isdisjoint(names) else module.keys() - _BOOKKEEPING
        used = [(name, module[name]) for name in sorted(wanted) if name in module]
        imported = [*imported_names(code, module.get("__package__") or "")]
        defaults = value.__defaults__, value.__kwdefaults__
        hints = value.__annotations__, _named_in(value.__annotations__.values(), module)
        return code, used, sources_of(imported), defaults, hints, _held_by(value)


def is_own(value: object) -> bool:
    """Return whether this is a function, a class or a module of the user's."""
    kind = type(value)
    if kind is FunctionType:
        return is_own_file(value.__code__.co_filename)  # type: ignore[attr-defined]
    if issubclass(kind, type):
        return is_own_module(value.__module__)
    return kind is ModuleType and is_own_module(vars(value).get("__name__", ""))


def _parts_of(value: Any, kind: type) -> list[object]:
    """Return what tells this object from others. A library's code counts by its name."""
    if kind is CodeType:
        shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
        steps = value.co_code, value.co_exceptiontable, value.co_names, value.co_freevars
        return [marshal.dumps((shape, steps), 2), value.co_consts]
    if issubclass(kind, ModuleType):
        return [vars(value).get("__name__")]
    if issubclass(kind, type):
        return [value.__module__, value.__qualname__, REGISTERED.get(value)]
    if kind is FunctionType:
        # Code with no file was made from the user's data, as a Jinja template's is from its text.
        # The special methods that attrs writes only repeat the class, and differ in each process.
        is_generated = value.__code__.co_filename.startswith("<") and value.__name__[:2] != "__"
        generated = value.__code__ if is_generated else None
        return [value.__module__, value.__qualname__, generated, _held_by(value)]
    if kind in (staticmethod, classmethod):
        return [kind, value.__func__]
    if issubclass(kind, property):
        return [value.fget, value.fset, value.fdel]
    if issubclass(kind, Uncopied):  # An operator's input. Its task's wiring says what it is.
        return [repr(value)]
    # Only the variables that the code names count, not the whole environment.
    if value is os.environ:
        return []
    if kind in _OPAQUE:
        raise TypeError("neither pickle nor repr() shows what it holds")
    reduce = copyreg.dispatch_table.get(kind)  # As pickle does, for a compiled regular expression.
    try:
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except TypeError:  # Such as a lock, an open file or a dict's keys.
        return [kind, _ADDRESS.sub("", repr(value)), getattr(value, "__dict__", None)]
    if isinstance(reduced, str):
        return [reduced, getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _held_by(function: FunctionType) -> list[object]:
    """Return a function's attributes, and the variables that it closes over."""
    held: list[object] = [each for each in vars(function).items() if "dagwire" not in each[0]]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            held.append(cell.cell_contents)
    return held


def _named_in(annotations: Iterable[object], module: dict[str, Any]) -> list[object]:
    """Return what annotations name in quotes."""
    words = _WORD.findall(" ".join(map(str, annotations)))
    return [module[word] for word in words if word in module]
