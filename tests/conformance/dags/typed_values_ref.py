# Generated from typed_values.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from dagwire import DagDef, DagOptions, Each, Expander, In, TaskRef, Twin

if TYPE_CHECKING:
    from .shapes import Everything

__dagwire_twin__ = "ae524d8cf04b28d9-6e9c4df0bbbd352f"


class TypedValuesRefExpand(Expander):
    """The tasks of TypedValues, mapped over `each(...)`."""

    def make(self) -> TaskRef[list[Everything]]:
        return self._call("make")

    def show(
        self,
        result: In[Everything] | Each[Everything],
        literal: In[Everything] | Each[Everything],
    ) -> TaskRef[list[list[str]]]:
        return self._call("show", result=result, literal=literal)


class TypedValuesRef(Twin):
    """The tasks of TypedValues, taking and giving references."""

    _source = ("typed_values.py", "TypedValues")

    @property
    def expand(self) -> TypedValuesRefExpand:
        return TypedValuesRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def make(self) -> TaskRef[Everything]:
        return self._call("make")

    def show(
        self,
        result: In[Everything],
        literal: In[Everything],
    ) -> TaskRef[list[str]]:
        return self._call("show", result=result, literal=literal)
