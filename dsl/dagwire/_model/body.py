"""The code that a task runs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from inspect import CO_VARKEYWORDS, cleandoc
from types import FunctionType
from typing import Any

from dagwire._model.signature import Signature, read_signature, underlying
from dagwire._problems import Problem
from dagwire._sites import FunctionSite
from dagwire._values.jsonb import storable_text


class Body:
    """The code of a task: a plain function, or the method `name` of a new instance of `owner`."""

    def __init__(self, function: Callable[..., Any], owner: type | None, name: str) -> None:
        self.function = function
        self.owner = owner
        self.name = name

    def __reduce__(self) -> tuple[Callable[..., Body], tuple[Any, ...]]:
        if self.owner is None:
            return body_of, (self.function,)
        return method_body, (self.owner, self.name)

    @cached_property
    def signature(self) -> Signature:
        """The function's parameters and result, with any mistakes in them."""
        scope: Mapping[str, Any] = {}
        skip_self = False
        if self.owner is not None:
            scope = next(vars(base) for base in self.owner.__mro__ if self.name in vars(base))
            skip_self = not isinstance(scope[self.name], staticmethod | classmethod)
        return read_signature(self.function, self.name, scope, skip_self=skip_self)

    @cached_property
    def needs_positions(self) -> bool:
        """Whether arguments must go by position, because a decorator takes no `**kwargs`."""
        if not (hasattr(self.function, "__wrapped__") and hasattr(self.function, "__code__")):
            return False
        return not self.function.__code__.co_flags & CO_VARKEYWORDS

    @property
    def doc(self) -> str | None:
        """The function's docstring, without its indentation."""
        text = underlying(self.function).__doc__
        return storable_text(cleandoc(text)) if text else None

    @property
    def site(self) -> FunctionSite | None:
        """The place of the function's `def`."""
        return self.site_of(None)

    def site_of(self, parameter: str | None) -> FunctionSite | None:
        """Return the place of one parameter, or of "return", or with None of the `def`."""
        code = getattr(underlying(self.function), "__code__", None)
        return FunctionSite(code, parameter) if code else None

    def problems(self) -> list[Problem]:
        """Return the mistakes in the signature, each at its place."""
        return [
            Problem(fault.message, self.site_of(fault.parameter), fix=fault.fix)
            for fault in self.signature.faults
        ]

    def bound(self) -> Callable[..., Any]:
        """Return the function to call. For a method, this runs the constructor of its class."""
        return self.function if self.owner is None else getattr(self.owner(), self.name)


def method_body(owner: type, name: str) -> Body:
    """Return the body that calls the method `name` on a new instance of `owner`."""
    return Body(getattr(owner, name), owner, name)


def body_of(function: Callable[..., Any]) -> Body:
    """Return the body for a function. A method such as `Sales.total` gets a new instance."""
    *path, name = getattr(function, "__qualname__", type(function).__name__).split(".")
    if path and isinstance(function, FunctionType):
        owner: Any = sys.modules.get(function.__module__)
        for step in path:
            owner = getattr(owner, step, None)
        if isinstance(owner, type) and vars(owner).get(name) is function:
            return method_body(owner, name)
    return Body(function, None, getattr(underlying(function), "__name__", name))
