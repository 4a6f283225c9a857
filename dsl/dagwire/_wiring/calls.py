"""A twin's task methods, and what happens when one is called wrongly."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, TypeGuard, TypeVar, overload

from dagwire._model.refs import Each, TaskRef, Uncopied
from dagwire._problems import Problem, did_you_mean
from dagwire._sites import caller

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from dagwire._wiring.scope import Scope

T = TypeVar("T")
# An operator gets an input as JSON. Only for these is that the input's own type, so only for these
# may a type checker compare the factory's parameter with the constructor's annotation.
Scalar = TypeVar("Scalar", bound=str | int | float)
OtherScalar = TypeVar("OtherScalar", bound=str | int | float)


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT: Any = _Default()
"""In a twin's signature: the task's own default applies."""


def task_calls(cls: type[Calls]) -> dict[str, Callable[..., Any]]:
    """Return the twin's generated task methods by name, inherited ones included."""
    return {
        name: call
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if _is_task_call(call := getattr(member, "__wrapped__", None))
        and inspect.isfunction(member)
    }


def _is_task_call(member: object) -> TypeGuard[Callable[..., Any]]:
    return inspect.isfunction(member) and "__dagwire_twin__" in member.__globals__


class Calls(Uncopied):
    """The base of a twin and of its `expand`. Generated subclasses have a method for each task."""

    _source: ClassVar[tuple[str, str]]
    """The file and the name of the class that a twin was generated from."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if _is_task_call(member):
                setattr(cls, name, _guarded(member))

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def _call(self, method: str, /, **arguments: object) -> TaskRef[Any]:
        return self._scope.call(method, arguments, expand=isinstance(self, Expander))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            return self._scope.no_such_task(name)


class Expander(Calls):
    """`f.expand`: the same tasks, each mapped over its `each(...)` arguments."""

    def __init__(self, twin: Calls) -> None:
        super().__init__(twin._scope)

    @overload
    def operator(
        self, factory: Callable[[Scalar], object], items: Each[Scalar], /
    ) -> TaskRef[list[None]]: ...
    @overload
    def operator(
        self, factory: Callable[[Scalar], object], items: Each[Scalar], /, *, returns: TypeForm[T]
    ) -> TaskRef[list[T]]: ...
    @overload
    def operator(
        self, factory: Callable[..., object], /, *inputs: object
    ) -> TaskRef[list[None]]: ...
    @overload
    def operator(
        self, factory: Callable[..., object], /, *inputs: object, returns: TypeForm[T]
    ) -> TaskRef[list[T]]: ...
    def operator(
        self, factory: Callable[..., object], /, *inputs: object, returns: object = None
    ) -> TaskRef[Any]:
        """Map the operator that `factory` makes. `returns` is the type of one instance's result."""
        return self._scope.operator(factory, inputs, returns, expand=True)


def _guarded(call: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a task method, so that wrong arguments are reported and the wiring goes on."""

    @wraps(call)
    def guarded(self: Calls, /, *args: object, **kwargs: object) -> Any:
        try:
            return call(self, *args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            self._scope.recording.used.add(call.__name__)
            return self._scope.mistake(_wrong_arguments(call, args, kwargs))

    return guarded


def _wrong_arguments(
    call: Callable[..., Any], args: tuple[object, ...], kwargs: dict[str, object]
) -> Problem:
    signature = inspect.signature(call)
    parameters = list(signature.parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    shown = ", ".join(p.name + ("=..." if p.default is DEFAULT else "") for p in parameters)
    fix = f"it takes ({shown})"
    for keyword in kwargs:
        if keyword not in names:
            message = f"{call.__name__}() has no parameter {keyword!r}"
            return Problem(
                message, caller().argument(keyword), (), did_you_mean(keyword, names) or fix
            )
    try:
        signature.bind(None, *args, **kwargs)
    except TypeError as error:
        return Problem(f"{call.__name__}(): {error}", caller(), fix=fix)
    return Problem(f"{call.__name__}() got the wrong arguments", caller(), fix=fix)
