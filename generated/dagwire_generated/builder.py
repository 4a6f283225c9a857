# Generated from serialization.json and rules.toml by `dagwire schema sync`. Do not edit.
"""The decorators that declare Dags and tasks. They only mark; the build checks the options."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from dagwire_generated.options import DagOptions, TaskOptions

    _Class = TypeVar("_Class", bound=type)
    _Method = TypeVar("_Method", bound=Callable[..., object])

# By (file, class name), so that a twin finds its class whatever name the module runs under.
DECLARED_DAGS: dict[tuple[str, str], type] = {}


class Declaration:
    """What one use of a decorator said, and the instruction that said it."""

    __slots__ = ("code", "id", "offset", "options", "to")

    def __init__(
        self, id: str | None, to: str | None, options: dict[str, object], caller: FrameType
    ) -> None:
        self.id = id
        self.to = to
        self.options = options
        self.code: CodeType = caller.f_code
        self.offset = caller.f_lasti

    def __call__(self, method: _Method, /) -> _Method:
        if hasattr(method, "__dagwire_task__"):  # Another class's task, which must not change.
            method = _copy_of(method)
        method.__dagwire_task__ = self  # type: ignore[attr-defined]
        return method


def _copy_of(method: Any) -> Any:
    from functools import wraps

    return wraps(method)(lambda *args, **kwargs: method(*args, **kwargs))


class Builder:
    """Declares a class as a Dag, and its methods as tasks."""

    @overload
    @staticmethod
    def Dag(dag: _Class, /) -> _Class: ...

    @overload
    @staticmethod
    def Dag(
        *, id: str | None = None, to: str | None = None, **options: Unpack[DagOptions]
    ) -> Callable[[_Class], _Class]: ...

    @staticmethod
    def Dag(
        dag: Any = None, /, *, id: str | None = None, to: str | None = None, **options: Any
    ) -> Any:
        """Declare a Dag. `id` defaults to the class name, and `to` names the class's twin."""
        caller = sys._getframe(1)
        declaration = Declaration(id, to, options, caller)
        file = caller.f_globals.get("__file__", "")

        def declare(cls: Any) -> Any:
            cls.__dagwire_dag__ = declaration
            DECLARED_DAGS[file, cls.__name__] = cls
            return cls

        return declare if dag is None else declare(dag)

    @overload
    @staticmethod
    def Task(method: _Method, /) -> _Method: ...

    @overload
    @staticmethod
    def Task(*, id: str | None = None, **options: Unpack[TaskOptions]) -> Declaration: ...

    @staticmethod
    def Task(method: Any = None, /, *, id: str | None = None, **options: Any) -> Any:
        """Declare a task. `id` defaults to the method name; the method stays callable as it is."""
        declaration = Declaration(id, None, options, sys._getframe(1))
        return declaration if method is None else declaration(method)
