"""Importing a task's module without the parts that grow with its Dag.

`pack` has already run the wiring. So while the module is imported, twins and `Bundle` are proxies:
a twin is loaded, and a Dag is built, only if the code goes on to use it.
"""

from __future__ import annotations

import sys
from functools import cache, partial

import dagwire
from dagwire._wiring import TWIN_SUFFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_BUILDERS = ("Bundle", "TaskHandler")


class _Proxy:
    """Acts as what `find` gives, on first use. `shortcuts` are the attributes that need no use."""

    def __init__(self, find: Callable[[], Any], **shortcuts: Callable[..., Any]) -> None:
        object.__setattr__(self, "parts", (find, shortcuts))

    def __getattribute__(self, name: str) -> Any:
        find, shortcuts = object.__getattribute__(self, "parts")
        if name in ("__mro_entries__", "__deepcopy__", "__reduce_ex__"):
            return object.__getattribute__(self, name)
        return shortcuts[name] if name in shortcuts else getattr(find(), name)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        find, shortcuts = object.__getattribute__(self, "parts")
        return (shortcuts.get("__call__") or find())(*arguments, **keywords)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (_real(self),)

    def __copy__(self) -> Any:
        from copy import copy

        return copy(_real(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        from copy import deepcopy

        return deepcopy(_real(self), memo)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _real, (_real(self),)


def _real(value: Any) -> Any:
    return object.__getattribute__(value, "parts")[0]() if type(value) is _Proxy else value


def _forward(name: str) -> None:
    def method(proxy: _Proxy, *arguments: Any) -> Any:
        real = _real(proxy)
        return getattr(type(real), name)(real, *map(_real, arguments))

    setattr(_Proxy, name, method)


# Python looks these up on the type, so they do not pass through __getattribute__.
for _name in ("setattr", "eq", "hash", "repr", "or", "ror", "instancecheck", "subclasscheck"):
    _forward(f"__{_name}__")


class Unwired:
    """A `with` block, and an import hook. `twins_in` gives a module's classes if it is a twin."""

    def __init__(self, twins_in: Callable[[str], Sequence[str] | None]) -> None:
        self._twins_in = twins_in
        self._modules: list[str] = []
        self._importing = False

    def __enter__(self) -> None:
        self._importing = True
        sys.meta_path.insert(0, self)
        for name in _BUILDERS:
            find = partial(self._load, "dagwire._bundle", name)
            setattr(dagwire, name, _Proxy(find, __call__=partial(self._later, find)))

    def __exit__(self, *error: object) -> None:
        self._importing = False
        self._unhook()
        for name in _BUILDERS:
            delattr(dagwire, name)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.endswith(TWIN_SUFFIX) and (classes := self._twins_in(name)):
            spec_class: Any = type(sys.__spec__)
            spec: ModuleSpec = spec_class(name, self, loader_state=classes)
            return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        self._modules.append(module.__name__)
        for name in module.__spec__.loader_state:
            find = partial(self._load, module.__name__, name)
            build = partial(self._later, partial(_build_of, find))
            setattr(module, name, _Proxy(find, build=build))

    def _unhook(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        while self._modules:
            del sys.modules[self._modules.pop()]

    def _load(self, module: str, name: str) -> Any:
        self._unhook()  # What is real must find only real twins.
        return getattr(__import__(module, fromlist=[name]), name)

    def _later(self, find: Callable[[], Any], /, *arguments: Any, **keywords: Any) -> Any:
        """The result of a call, which is put off if it is made by the import."""

        def call() -> Any:
            result = find()(*map(_real, arguments), **keywords)
            for items in registered:
                result.register(*map(_real, items))
            return result

        def register(*items: Any) -> Any:
            if self._importing and not once.cache_info().currsize:
                registered.append(items)
            else:
                once().register(*map(_real, items))
            return proxy

        registered: list[tuple[Any, ...]] = []
        once = cache(call)
        proxy = _Proxy(once, register=register)
        return proxy if self._importing else once()


def _build_of(find_twin: Callable[[], Any]) -> Any:
    return find_twin().build
