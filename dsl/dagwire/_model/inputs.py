"""Where a task's argument comes from. Each kind resolves to plain JSON when the task runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

from msgspec import UNSET, Struct, json
from msgspec.structs import asdict, replace

RESULT_KEY = "return_value"
NEXT_PASS_KEY = "next_pass"
"""The XCom in which a loop's gate hands on the state. Only the last pass stores a result."""

Selector: TypeAlias = Literal["whole", "this_item", "all_items", "previous_pass", "last_pass"]
"""Which of an upstream's results is meant.

A task of a `for_each` has one for each item, and a task of a `repeat` one for each pass. `whole`
is for every other task, and for a task of the reader's own pass.
"""


class Constant(Struct, frozen=True):
    """A literal, encoded while wiring."""

    value: Any


class Result(Struct, frozen=True):
    """An upstream's result; for a mapped upstream, the list of its instances' results."""

    task_id: str
    mapped: bool = False
    foreign: bool = False
    """Pushed by a stock operator, so it may be in Airflow's own serialized form."""
    select: Selector = "whole"
    key: str = RESULT_KEY
    """The XCom that holds it."""
    batched: bool = False
    """Each instance stored a list of results, and the lists are joined."""
    hides_changes: bool = True
    """False if the upstream's type lets its plain JSON show whether there is an exact copy."""


class PathStep(Struct, frozen=True):
    """One field or index on the way to a part of a value."""

    key: Any
    is_attribute: bool

    def __str__(self) -> str:
        return f".{self.key}" if self.is_attribute else f"[{self.key!r}]"


class Part(Struct, frozen=True):
    """A field or an item of another input, or the whole of it as a wider type.

    `source` is decoded as `source_type`, followed along `steps`, and encoded as `type`.
    """

    source: Input
    source_type: Any
    steps: tuple[PathStep, ...]
    type: Any


class Collection(Struct, frozen=True):
    """A list of inputs, or with `keys` a dict. If `sparse`, a missing result becomes None."""

    items: tuple[Input, ...]
    keys: tuple[str, ...] | None = None
    sparse: bool = False


class Variable(Struct, frozen=True):
    """An Airflow Variable, read as `type` when the task runs."""

    key: str
    type: Any
    default: Any = UNSET


class Params(Struct, frozen=True):
    """The run's params: its conf over the declared defaults."""


class Equals(Struct, frozen=True):
    """Whether `source` and `other`, both decoded as `type`, are equal."""

    source: Input
    type: Any
    other: Any


class Item(Struct, frozen=True):
    """This mapped instance's element of a list. It is never inside another input."""

    source: Result | Constant | Collection


class GroupItem(Struct, frozen=True):
    """The element of a list that the `for_each` around the task is at."""

    source: Result | Constant
    column: int | None = None
    """For a batch of a cross product, whose elements are rows: the place in the row."""


class LoopState(Struct, frozen=True):
    """What a `repeat` carries: `start` in the first pass, and `previous` in the others."""

    start: Input
    previous: Result


class NoneSkipped(Struct, frozen=True):
    """Whether none of `steps` was skipped. `source` lists the skipped steps of a batched task."""

    source: Result
    steps: tuple[str, ...]


Leaf: TypeAlias = Constant | Result | Variable | Params | GroupItem | LoopState | NoneSkipped
Input: TypeAlias = Leaf | Part | Collection | Equals | Item


def leaves(source: Input) -> Iterator[Leaf]:
    """Yield the values that `source` is made from."""
    if isinstance(source, Part | Equals | Item):
        yield from leaves(source.source)
    elif isinstance(source, Collection):
        for item in source.items:
            yield from leaves(item)
    else:
        yield source


def origins(source: Input) -> Iterator[Constant | Result | Variable | Params]:
    """Yield the leaves, but with the list in place of an item, and the start of a loop's state."""
    for leaf in leaves(source):
        if isinstance(leaf, GroupItem | NoneSkipped):
            yield leaf.source
        elif isinstance(leaf, LoopState):
            yield from origins(leaf.start)
        else:
            yield leaf


def upstream_ids(source: Input) -> list[str]:
    """Return the tasks that must end before `source` can be read."""
    return list({leaf.task_id: None for leaf in origins(source) if isinstance(leaf, Result)})


def replace_inputs(source: Any, new: Callable[[Input], Input | None]) -> Any:
    """Return `source` with each input in it, at any depth, replaced by what `new` gives for it.

    Where `new` gives None, that input stays, and the inputs inside it are looked at.
    """
    if type(source) is tuple:
        return tuple(replace_inputs(item, new) for item in source)
    if not isinstance(source, Input):
        return source
    if (replacement := new(source)) is not None:
        return replacement
    if isinstance(source, Constant):
        return source
    return replace(source, **{k: replace_inputs(v, new) for k, v in asdict(source).items()})


def json_without_types(wiring: object) -> bytes:
    """Return JSON by which inputs can be compared between processes. Their types are left out."""
    return json.encode(wiring, enc_hook=lambda other: repr(other) if type(other) is slice else None)
