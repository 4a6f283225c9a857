# Generated from random_graphs.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, TaskRef, Twin

__dagwire_twin__ = "fc00746f05b7b4c3-b084f883b093d221"


class ChancesRefExpand(Expander):
    """The tasks of Chances, mapped over `each(...)`."""

    def number(
        self,
        fate: In[str] | Each[str],
        base: In[int] | Each[int],
        inputs: In[list[int | None]] | Each[list[int | None]],
    ) -> TaskRef[list[int]]:
        return self._call("number", fate=fate, base=base, inputs=inputs)

    def numbers(
        self,
        fate: In[str] | Each[str],
        count: In[int] | Each[int],
    ) -> TaskRef[list[list[int]]]:
        return self._call("numbers", fate=fate, count=count)

    def flag(
        self,
        fate: In[str] | Each[str],
        value: In[bool] | Each[bool],
    ) -> TaskRef[list[bool]]:
        return self._call("flag", fate=fate, value=value)

    def item(
        self,
        fates: In[list[str]] | Each[list[str]],
        value: In[int] | Each[int],
        factor: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[int]]:
        return self._call("item", fates=fates, value=value, factor=factor)

    def reduce(
        self,
        fate: In[str] | Each[str],
        values: In[list[int] | None] | Each[list[int] | None],
    ) -> TaskRef[list[int]]:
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
        return self._call("number", fate=fate, base=base, inputs=inputs)

    def numbers(self, fate: In[str], count: In[int]) -> TaskRef[list[int]]:
        return self._call("numbers", fate=fate, count=count)

    def flag(self, fate: In[str], value: In[bool]) -> TaskRef[bool]:
        return self._call("flag", fate=fate, value=value)

    def item(
        self,
        fates: In[list[str]],
        value: In[int],
        factor: In[int] = DEFAULT,
    ) -> TaskRef[int]:
        return self._call("item", fates=fates, value=value, factor=factor)

    def reduce(self, fate: In[str], values: In[list[int] | None]) -> TaskRef[int]:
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
