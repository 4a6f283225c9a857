"""References: what a wiring holds in place of values that exist only when the Dag runs."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias, TypeVar

from dagwire._model.expansions import ForEachDef
from dagwire._model.inputs import PathStep
from dagwire._model.misuse import refuse_misuse
from dagwire._problems import Problem, report
from dagwire._sites import CallSite, caller

if TYPE_CHECKING:
    from dagwire._model.defs import DagDef, GroupDef, TaskDef

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

REPR_MARK = "<dagwire reference to "
"""repr() stays usable for debugging, and a literal that holds this was made with it."""


class Uncopied:
    """An object that `copy.deepcopy` does not copy, so that it keeps its identity in a literal."""

    __slots__ = ()

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Placeholder(Uncopied):
    """Stands in a wiring for a value that does not exist yet."""

    __slots__ = ()

    def _label(self) -> str:
        """Return the words for the value, to use in a message."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{REPR_MARK}{self._label()}>"


class Ref(Placeholder, Generic[T_co]):
    """A value that will exist when the Dag runs."""

    __slots__ = ()

    def get(self, part: Callable[[T_co], U], /) -> Ref[U]:
        """Return a reference to one part of the value: `summary.get(lambda s: s.rows)`."""
        site = caller()
        reads: list[PathStep] = []
        picked = part(_PathRecorder((), reads)) if callable(part) else None  # type: ignore[arg-type]
        # A read that is not on the path decided something, as in `a if s.b is None else c`.
        if isinstance(picked, _PathRecorder) and _recorded(picked)[0] == tuple(reads):
            return PartRef(self, tuple(reads), site)
        if picked is not UNKNOWN:
            message = "get() takes a lambda that only reads fields and items, like `s.rows[0]`"
            report(Problem(message, site.argument(position=0), fix="do the rest in a task"))
        return UNKNOWN

    def equals(self: Ref[T], other: T, /) -> Ref[bool]:
        """Return a reference to whether the value equals `other`, for `f.when(...)`."""
        return EqualsRef(self, literal_copy(other), caller())


In: TypeAlias = Ref[T] | T


class TaskRef(Ref[T_co]):
    """A task's result."""

    __slots__ = ("_task",)

    def __init__(self, task: TaskDef) -> None:
        self._task = task

    @property
    def id(self) -> str:
        """The task's id, with its groups' prefix."""
        return self._task.id

    def _label(self) -> str:
        return f"the result of {self._task.body.name}()"


class PartRef(Ref[Any]):
    """A part of another reference's value, from `ref.get(...)`."""

    def __init__(self, source: Ref[Any], steps: tuple[PathStep, ...], site: CallSite) -> None:
        self._source, self._steps, self._site = source, steps, site

    def _label(self) -> str:
        return f"{''.join(map(str, self._steps))} of {self._source._label()}"


class EqualsRef(Ref[bool]):
    """Whether another reference's value equals a literal, from `ref.equals(...)`."""

    def __init__(self, source: Ref[Any], other: object, site: CallSite) -> None:
        self._source, self._other, self._site = source, other, site

    def _label(self) -> str:
        return f"the comparison of {self._source._label()}"


class GatherRef(Ref[Any]):
    """A list of references and literals, or with `keys` a dict of them, from `gather(...)`."""

    def __init__(self, items: Sequence[object], keys: tuple[str, ...] | None) -> None:
        self._items, self._keys = items, keys

    def _label(self) -> str:
        return "the result of gather()"


class NodesRef(GatherRef):
    """A group, or several tasks, that an operator factory returned."""

    def __init__(self, nodes: Sequence[TaskDef | GroupDef], results: Sequence[object]) -> None:
        super().__init__(results, None)
        self._nodes = nodes

    @property
    def id(self) -> str:
        """The id of the group, or of the last task."""
        return self._nodes[-1].id

    def _waited_for(self) -> Sequence[TaskDef | GroupDef]:
        return self._nodes

    def _label(self) -> str:
        return f"the results of {self.id!r}"


class VariableRef(Ref[Any]):
    """The value of an Airflow Variable, from `variable(...)`."""

    def __init__(self, key: str, type: Any, default: object, site: CallSite) -> None:
        self._key, self._type, self._default, self._site = key, type, default, site

    def _label(self) -> str:
        return f"Variable {self._key!r}"


class ParamsRef(Ref[Any]):
    """The params of a Dag's run."""

    def __init__(self, dag: DagDef) -> None:
        self._dag = dag

    def _label(self) -> str:
        return "the Dag's params"


class BodyRef(Ref[Any]):
    """What the body of a `for_each` or a `repeat` is given: the item, or the current value."""

    def __init__(self, group: GroupDef) -> None:
        self._group = group

    def _label(self) -> str:
        per_item = isinstance(self._group._expansion, ForEachDef)
        return f"the {'item' if per_item else 'current value'} of {self._group.id!r}"


class _Unknown(TaskRef[Any]):
    def __init__(self) -> None:
        pass

    @property
    def id(self) -> str:
        return "unknown"

    def _label(self) -> str:
        return "a value"


UNKNOWN: TaskRef[Any] = _Unknown()
"""Stands for whatever a mistake produced. It fits anywhere, so one mistake gives one error."""


class Each(Placeholder, Generic[T_co]):
    """One item of a list, in a mapped call."""

    def __init__(self, source: object, batch: int | None = None, concurrency: int = 1) -> None:
        self._source, self._batch, self._concurrency = source, batch, concurrency

    def _label(self) -> str:
        return "an item of each()"


class _PathRecorder:
    """Records what the lambda in `get` reads. It has no methods, as any name may be a field."""

    def __init__(self, steps: tuple[PathStep, ...], reads: list[PathStep]) -> None:
        self.recorded = (steps, reads)

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("__"):
            return object.__getattribute__(self, name)
        return _stepped(self, PathStep(name, True))

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, Uncopied | _PathRecorder):
            report(Problem("an index in get() must be known while wiring", caller()))
            return UNKNOWN
        return _stepped(self, PathStep(key, False))

    def _label(self) -> str:
        return "the value inside get()"


def _recorded(recorder: _PathRecorder) -> tuple[tuple[PathStep, ...], list[PathStep]]:
    """Return the path to this recorder, and every read that the lambda has made."""
    return object.__getattribute__(recorder, "recorded")  # type: ignore[no-any-return]


def _stepped(recorder: _PathRecorder, step: PathStep) -> _PathRecorder:
    steps, reads = _recorded(recorder)
    reads.append(step)
    return _PathRecorder((*steps, step), reads)


refuse_misuse(Ref, UNKNOWN)
refuse_misuse(Each, UNKNOWN)
refuse_misuse(_PathRecorder, UNKNOWN, allowed=("getitem", "getattr"))


def literal_copy(value: object) -> object:
    """Return a deep copy of a literal, because the wiring may change it after passing it."""
    if isinstance(value, str | int | float | Uncopied | None):
        return value
    try:
        return copy.deepcopy(value)
    except Exception:  # An open file, say. The planner refuses it by name.
        return value
