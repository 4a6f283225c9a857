# Generated from random_graphs.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Chances
    from .random_graphs import Chances

    # Chances.number

    # Chances.numbers

    # Chances.flag

    # Chances.item

    # Chances.reduce

    # RandomGraph
    from .random_graphs import RandomGraph

__dagwire_twin__ = True


class ChancesRefExpand(Expander):
    """The tasks of Chances, mapped over `each(...)`."""

    def number(
        self,
        fate: In[str] | Each[str],
        base: In[int] | Each[int],
        inputs: In[list[int | None]] | Each[list[int | None]],
    ) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Chances.number
        return self._call("number", fate=fate, base=base, inputs=inputs)

    def numbers(
        self,
        fate: In[str] | Each[str],
        count: In[int] | Each[int],
    ) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Chances.numbers
        return self._call("numbers", fate=fate, count=count)

    def flag(
        self,
        fate: In[str] | Each[str],
        value: In[bool] | Each[bool],
    ) -> TaskRef[list[bool]]:
        if TYPE_CHECKING:
            _ = Chances.flag
        return self._call("flag", fate=fate, value=value)

    def item(
        self,
        fates: In[list[str]] | Each[list[str]],
        value: In[int] | Each[int],
        factor: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Chances.item
        return self._call("item", fates=fates, value=value, factor=factor)

    def reduce(
        self,
        fate: In[str] | Each[str],
        values: In[list[int] | None] | Each[list[int] | None],
    ) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Chances.reduce
        return self._call("reduce", fate=fate, values=values)


class ChancesRef(Twin):
    """The tasks of Chances, taking and giving references."""

    _source = ("random_graphs.py", "Chances")

    @property
    def expand(self) -> ChancesRefExpand:
        return ChancesRefExpand(self)

    def number(
        self,
        fate: In[str],
        base: In[int],
        inputs: In[list[int | None]],
    ) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Chances.number
        return self._call("number", fate=fate, base=base, inputs=inputs)

    def numbers(self, fate: In[str], count: In[int]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Chances.numbers
        return self._call("numbers", fate=fate, count=count)

    def flag(self, fate: In[str], value: In[bool]) -> TaskRef[bool]:
        if TYPE_CHECKING:
            _ = Chances.flag
        return self._call("flag", fate=fate, value=value)

    def item(
        self,
        fates: In[list[str]],
        value: In[int],
        factor: In[int] = DEFAULT,
    ) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Chances.item
        return self._call("item", fates=fates, value=value, factor=factor)

    def reduce(self, fate: In[str], values: In[list[int] | None]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Chances.reduce
        return self._call("reduce", fate=fate, values=values)


class RandomGraphRefExpand(ChancesRefExpand):
    """The tasks of RandomGraph, mapped over `each(...)`."""


class RandomGraphRef(ChancesRef):
    """The tasks of RandomGraph, taking and giving references."""

    DAG_ID: ClassVar[str] = "RandomGraph"
    _source = ("random_graphs.py", "RandomGraph")

    @property
    def expand(self) -> RandomGraphRefExpand:
        return RandomGraphRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(
        cls,
        seed: int,
        *,
        id: str | None = None,
        **options: Unpack[DagOptions],
    ) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options, seed=seed)
