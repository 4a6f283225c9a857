"""What a task's function takes and gives, read from the function itself."""

from __future__ import annotations

import builtins
import inspect
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from types import FunctionType, SimpleNamespace
from typing import Any, ForwardRef, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import replace

from dagwire._model import signature_faults
from dagwire._model.signature_faults import Fault
from dagwire._model.task_input import TaskInput
from dagwire._values.codec import UnsupportedTypeError, codec_for
from dagwire._values.types import bare, mentioned, type_name, without_none

_WRAPS = "a decorator on a task must use @functools.wraps"


class Injected:
    """The base of `Client` and `Context`: a parameter of such a type takes no input."""


class Parameter(Struct, frozen=True):
    """One parameter of a task's function, with its annotation evaluated."""

    name: str
    type: Any
    has_default: bool = False
    keyword_only: bool = False
    positional_only: bool = False
    default: Any = None


class Signature(Struct, frozen=True, dict=True):
    """The parameters and the result of a task's function, and any mistakes in them."""

    parameters: tuple[Parameter, ...]
    """All but `self`."""
    data: dict[str, Parameter]
    """Those that are not injected."""
    returns: Any
    faults: tuple[Fault, ...] = ()

    @cached_property
    def task_input(self) -> Parameter | None:
        """The parameter whose type is a `TaskInput`, if there is one."""
        return next((p for p in self.data.values() if _is_task_input(p.type)), None)


def _is_injected(annotation: Any) -> bool:
    return isinstance(annotation, type) and Injected in annotation.__bases__


def _is_task_input(annotation: Any) -> bool:
    cls = bare(annotation)
    return isinstance(cls, type) and issubclass(cls, TaskInput)


def resolved(annotation: Any, scope: dict[str, Any], class_scope: Mapping[str, Any]) -> Any:
    """Return the annotation with its strings evaluated. Raises whatever evaluating them raises."""
    if isinstance(annotation, str) and annotation.isidentifier():
        # Most annotations are one name, and a lookup is many times quicker than evaluating it.
        for names in (scope, class_scope, vars(builtins)):
            if isinstance(found := names.get(annotation), type):
                return found
    elif type(annotation) is type or not _has_text(annotation):
        return annotation
    holder = SimpleNamespace(__annotations__={"it": annotation})
    # A name in the class (a method called `list`, say) must not hide the module's or a builtin.
    inner = {name: value for name, value in class_scope.items() if not inspect.isroutine(value)}
    return typing.get_type_hints(holder, scope, inner, include_extras=True)["it"]


def _has_text(annotation: Any) -> bool:
    return isinstance(annotation, str | ForwardRef) or any(map(_has_text, get_args(annotation)))


def underlying(function: Any) -> Any:
    """Return the plain function behind decorators, partials, bound methods and callable objects."""
    while True:
        inner = getattr(function, "__wrapped__", None) or getattr(function, "func", None)
        inner = inner or getattr(function, "__func__", None)
        if inner is None and not hasattr(function, "__code__"):
            call = type(function).__call__
            inner = call if isinstance(call, FunctionType) else None
        if inner is None:
            return function
        function = inner


def read_signature(
    function: Callable[..., Any], name: str, class_scope: Mapping[str, Any], *, skip_self: bool
) -> Signature:
    """Read a function's signature. Its mistakes are kept in `faults`, and not raised."""
    try:
        written = inspect.signature(function)
    except (ValueError, TypeError, NameError) as error:
        return Signature((), {}, Any, (Fault(None, f"cannot read {name}()'s signature: {error}"),))
    scope = getattr(underlying(function), "__globals__", {})
    faults: list[Fault] = []

    def typed(key: str, annotation: Any) -> Any:
        subject = signature_faults.subject(name, key)
        if annotation is inspect.Parameter.empty:
            faults.append(signature_faults.no_annotation(name, key))
            return Any
        try:
            annotation = resolved(annotation, scope, class_scope)
        except Exception as error:
            message = f"the type of {subject} cannot be resolved: {error}"
            faults.append(Fault(key, message, "import it at run time, not under TYPE_CHECKING"))
            return Any
        if annotation is None or annotation in (typing.NoReturn, typing.Never):
            return type(None)
        if key != "return":
            kinds = [annotation] if type(annotation) is type else without_none(annotation)
            if len(kinds) == 1 and _is_injected(kinds[0]):
                return kinds[0]
        if fault := _type_fault(key, subject, annotation):
            faults.append(fault)
            return Any
        return annotation

    parameters = []
    for p in list(written.parameters.values())[skip_self:]:
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            fault = signature_faults.variadic(
                name, "*" if p.kind is p.VAR_POSITIONAL else "**", p.name
            )
            is_wrapper = name != getattr(function, "__name__", name)
            faults.append(replace(fault, fix=_WRAPS) if is_wrapper else fault)
            continue
        kind = (p.kind is p.KEYWORD_ONLY, p.kind is p.POSITIONAL_ONLY)
        annotation = typed(p.name, p.annotation)
        parameters.append(Parameter(p.name, annotation, p.default is not p.empty, *kind, p.default))
    data = {p.name: p for p in parameters if not _is_injected(p.type)}
    returns = typed("return", written.return_annotation)
    faults.extend(_task_input_faults(name, data))
    return Signature(tuple(parameters), data, returns, tuple(faults))


def _type_fault(key: str, subject: str, annotation: Any) -> Fault | None:
    if not isinstance(annotation, type):
        for variable in mentioned(annotation):
            if isinstance(variable, TypeVar):
                message = f"{subject} uses the TypeVar {variable.__name__}"
                return Fault(key, message, "name a concrete type: values are rebuilt from it")
    try:
        codec_for(annotation)
    except UnsupportedTypeError as error:
        return Fault(
            key,
            f"{subject} is {type_name(annotation)}, which cannot cross an edge: {error}",
            error.fix,
        )
    return None


def _task_input_faults(name: str, data: dict[str, Parameter]) -> Iterator[Fault]:
    whole = next((p.name for p in data.values() if _is_task_input(p.type)), None)
    if whole and len(data) > 1:
        other = next(parameter for parameter in data if parameter != whole)
        yield signature_faults.beside_task_input(name, whole, other)
