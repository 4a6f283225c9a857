"""Where a task's argument comes from. Each kind resolves to plain JSON when the task runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

from msgspec import UNSET, Struct


class Constant(Struct, frozen=True):
    value: Any


class Result(Struct, frozen=True):
    """An upstream's result; for a mapped upstream, the list of its instances' results."""

    task_id: str
    mapped: bool = False
    foreign: bool = False
    """Pushed by a stock operator, so it may be in Airflow's own serialized form."""


class Step(Struct, frozen=True):
    key: Any
    is_attribute: bool

    def __str__(self) -> str:
        return f".{self.key}" if self.is_attribute else f"[{self.key!r}]"


class Part(Struct, frozen=True):
    """`source` decoded as `source_type`, followed along `steps`, and encoded as `type`."""

    source: Input
    source_type: Any
    steps: tuple[Step, ...]
    type: Any


class Collection(Struct, frozen=True):
    """A list of inputs, or with `keys` a dict. If `sparse`, a missing result becomes None."""

    items: tuple[Input, ...]
    keys: tuple[str, ...] | None = None
    sparse: bool = False


class Variable(Struct, frozen=True):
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
    """This mapped instance's element of a list. Only ever a whole argument."""

    source: Result | Constant


Input: TypeAlias = Constant | Result | Part | Collection | Variable | Params | Equals | Item


def leaves(source: Input) -> Iterator[Constant | Result | Variable | Params]:
    if isinstance(source, Part | Equals | Item):
        yield from leaves(source.source)
    elif isinstance(source, Collection):
        for item in source.items:
            yield from leaves(item)
    else:
        yield source


def upstream_ids(source: Input) -> list[str]:
    return list({leaf.task_id: None for leaf in leaves(source) if isinstance(leaf, Result)})
