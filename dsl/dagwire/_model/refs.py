"""References: what a wiring holds in place of values that exist only when the Dag runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar, overload

from msgspec import UNSET

from dagwire._model.inputs import Step
from dagwire._model.misuse import refuse_misuse
from dagwire._problems import Problem, report
from dagwire._sites import CallSite, caller

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from dagwire._model.defs import DagDef, TaskDef

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)


class Uncopied:
    """Keeps its identity when the literal around it is copied."""

    __slots__ = ()

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Ref(Uncopied, Generic[T_co]):
    """A value that will exist when the Dag runs."""

    __slots__ = ()

    def get(self, part: Callable[[T_co], U], /) -> Ref[U]:
        """One part of the value: `summary.get(lambda s: s.rows)`."""
        picked = part(_PathRecorder(()))  # type: ignore[arg-type]
        if isinstance(picked, _PathRecorder):
            return PartRef(self, object.__getattribute__(picked, "steps"), caller())
        if picked is not UNKNOWN:
            message = "get() takes a lambda that only reads fields and items, like `s.rows[0]`"
            report(Problem(message, caller().argument(position=0), fix="do the rest in a task"))
        return UNKNOWN

    def equals(self: Ref[T], other: T, /) -> Ref[bool]:
        """Whether the value will equal `other`, for `f.when(...)`."""
        return EqualsRef(self, snapshot(other), caller())


In: TypeAlias = Ref[T] | T


class TaskRef(Ref[T_co]):
    """A task's result."""

    __slots__ = ("_task",)

    def __init__(self, task: TaskDef) -> None:
        self._task = task

    def __repr__(self) -> str:
        return f"the result of {self._task.body.name}()"


class PartRef(Ref[Any]):
    def __init__(self, source: Ref[Any], steps: tuple[Step, ...], site: CallSite) -> None:
        self._source, self._steps, self._site = source, steps, site

    def __repr__(self) -> str:
        return f"{''.join(map(str, self._steps))} of {self._source!r}"


class EqualsRef(Ref[bool]):
    def __init__(self, source: Ref[Any], other: object, site: CallSite) -> None:
        self._source, self._other, self._site = source, other, site

    def __repr__(self) -> str:
        return f"the comparison of {self._source!r}"


class GatherRef(Ref[Any]):
    def __init__(self, items: Sequence[object], keys: tuple[str, ...] | None) -> None:
        self._items, self._keys = items, keys

    def __repr__(self) -> str:
        return "the result of gather()"


class VariableRef(Ref[Any]):
    def __init__(self, key: str, type: Any, default: object, site: CallSite) -> None:
        self._key, self._type, self._default, self._site = key, type, default, site

    def __repr__(self) -> str:
        return f"Variable {self._key!r}"


class ParamsRef(Ref[Any]):
    def __init__(self, dag: DagDef) -> None:
        self._dag = dag

    def __repr__(self) -> str:
        return "the Dag's params"


class _Unknown(TaskRef[Any]):
    def __init__(self) -> None:
        pass

    def __repr__(self) -> str:
        return "a value"


UNKNOWN: TaskRef[Any] = _Unknown()
"""Stands for whatever a mistake produced. It fits anywhere, so one mistake gives one error."""


class Each(Uncopied, Generic[T_co]):
    """One item of a list, in a mapped call."""

    def __init__(self, source: object) -> None:
        self._source = source

    def __repr__(self) -> str:
        return "an item of each()"


class _PathRecorder:
    """What the lambda in `get` runs on. Every attribute is a step, so it has no methods."""

    def __init__(self, steps: tuple[Step, ...]) -> None:
        self.steps = steps

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("__"):
            return object.__getattribute__(self, name)
        return _PathRecorder((*object.__getattribute__(self, "steps"), Step(name, True)))

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, Uncopied | _PathRecorder):
            report(Problem("an index in get() must be known while wiring", caller()))
            return UNKNOWN
        return _PathRecorder((*object.__getattribute__(self, "steps"), Step(key, False)))

    def __repr__(self) -> str:
        return "the value inside get()"


refuse_misuse(Ref, UNKNOWN)
refuse_misuse(Each, UNKNOWN)
refuse_misuse(_PathRecorder, UNKNOWN, allowed=("getitem", "getattr"))


def snapshot(value: object) -> object:
    """A literal as it is now: the wiring may go on to change the list that it passed."""
    if isinstance(value, str | int | float | Uncopied | None):
        return value
    import copy

    try:
        return copy.deepcopy(value)
    except Exception:  # An open file, say. The planner refuses it by name.
        return value


@overload
def gather(items: Mapping[str, Ref[T]], /) -> Ref[dict[str, T]]: ...
@overload
def gather(items: Sequence[Ref[T]], /) -> Ref[list[T]]: ...
@overload
def gather(items: Mapping[str, In[T]], /) -> Ref[dict[str, T]]: ...
@overload
def gather(items: list[In[T]], /) -> Ref[list[T]]: ...
def gather(items: Any, /) -> Ref[Any]:
    """Several results, and literals among them, as one list or dict."""
    if isinstance(items, Mapping) and all(isinstance(key, str) for key in items):
        return GatherRef(list(map(snapshot, items.values())), tuple(items))
    if isinstance(items, Sequence) and not isinstance(items, str | bytes):
        return GatherRef(list(map(snapshot, items)), None)
    report(Problem("gather() takes a list, or a dict with text keys", caller().argument(None, 0)))
    return UNKNOWN


def each(items: Ref[list[T]] | Ref[tuple[T, ...]] | list[T], /) -> Each[T]:
    """Run the task once for every item: `f.expand.resize(each(images))`."""
    return Each(snapshot(items))


@overload
def variable(key: str, /, *, default: str = ...) -> Ref[str]: ...
@overload
def variable(key: str, /, *, default: None) -> Ref[str | None]: ...
@overload
def variable(key: str, type: TypeForm[T], /, *, default: None) -> Ref[T | None]: ...
@overload
def variable(key: str, type: TypeForm[T], /, *, default: T = ...) -> Ref[T]: ...
def variable(key: str, /, type: Any = str, *, default: object = UNSET) -> Ref[Any]:
    """An Airflow Variable, read when the task runs. Any type but `str` is parsed from its text."""
    if not isinstance(key, str) or not key:
        report(Problem("variable() needs the Variable's key, as text", caller().argument(None, 0)))
        return UNKNOWN
    return VariableRef(key, type, snapshot(default), caller())
