"""`gather`, `each` and `variable`: the functions with which a wiring makes references."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from msgspec import UNSET

from dagwire._model.refs import UNKNOWN, Each, GatherRef, In, Ref, VariableRef, literal_copy
from dagwire._problems import Problem, report
from dagwire._sites import CallSite, caller

if TYPE_CHECKING:
    from typing_extensions import TypeForm

T = TypeVar("T")


@overload
def gather(items: Mapping[str, Ref[T]], /) -> Ref[dict[str, T]]: ...
@overload
def gather(items: Sequence[Ref[T]], /) -> Ref[list[T]]: ...
@overload
def gather(items: Mapping[str, In[T]], /) -> Ref[dict[str, T]]: ...
@overload
def gather(items: list[In[T]], /) -> Ref[list[T]]: ...
def gather(items: Any, /) -> Ref[Any]:
    """Join several references and literals into a reference to one list or dict."""
    if isinstance(items, Mapping) and all(isinstance(key, str) for key in items):
        return GatherRef(list(map(literal_copy, items.values())), tuple(items))
    if isinstance(items, Sequence) and not isinstance(items, str | bytes):
        return GatherRef(list(map(literal_copy, items)), None)
    message = f"gather() takes a list, or a dict with text keys, not this {type(items).__name__}"
    report(Problem(message, caller().argument(None, 0), fix="wrap an iterable in list()"))
    return UNKNOWN


def each(
    items: Ref[list[T]] | Ref[tuple[T, ...]] | list[T],
    /,
    *,
    batch: int | None = None,
    concurrency: int = 1,
) -> Each[T]:
    """Run the task once for every item: `f.expand.resize(each(images))`.

    Args:
        batch: How many items one task instance takes on Airflow.
        concurrency: How many of a batch's items run at the same time, on threads.
    """
    if problems := batch_argument_problems(batch, concurrency, caller()):
        report(*problems)
        return Each(literal_copy(items))
    return Each(literal_copy(items), batch, concurrency)


def batch_argument_problems(batch: object, concurrency: object, call: CallSite) -> list[Problem]:
    """Return the problems in the `batch` and `concurrency` arguments of a call."""
    problems = [] if batch is None else count_problems("batch", batch, call)
    return problems + count_problems("concurrency", concurrency, call)


def count_problems(name: str, value: object, call: CallSite) -> list[Problem]:
    """Return a problem unless the keyword argument `name` is a whole number above zero."""
    if type(value) is int and value > 0:
        return []
    given = "known only when the Dag runs" if isinstance(value, Ref) else repr(value)
    message = f"{name} must be a whole number of 1 or more, not {given}"
    return [Problem(message, call.argument(name))]


@overload
def variable(key: str, *, default: str = ...) -> Ref[str]: ...
@overload
def variable(key: str, *, default: None) -> Ref[str | None]: ...
@overload
def variable(key: str, type: TypeForm[T], *, default: None) -> Ref[T | None]: ...
@overload
def variable(key: str, type: TypeForm[T], *, default: T = ...) -> Ref[T]: ...
def variable(key: str, type: Any = str, *, default: object = UNSET) -> Ref[Any]:
    """Return a reference to an Airflow Variable, which is read when the task runs.

    For any type but `str`, the Variable's text is parsed.
    """
    if not isinstance(key, str) or not key:
        report(Problem("variable() needs the Variable's key, as text", caller().argument(None, 0)))
        return UNKNOWN
    return VariableRef(key, type, literal_copy(default), caller())
