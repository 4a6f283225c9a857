# Generated from typed_values.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # TypedValues
    from .typed_values import TypedValues

    # TypedValues.make
    from .shapes import Everything

    # TypedValues.show
    from .shapes import Everything

__dagwire_twin__ = True


class TypedValuesRefExpand(Expander):
    """The tasks of TypedValues, mapped over `each(...)`."""

    def make(self) -> TaskRef[list[Everything]]:
        if TYPE_CHECKING:
            _ = TypedValues.make
        return self._call("make")

    def show(
        self,
        result: In[Everything] | Each[Everything],
        literal: In[Everything] | Each[Everything],
    ) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = TypedValues.show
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
        if TYPE_CHECKING:
            _ = TypedValues.make
        return self._call("make")

    def show(
        self,
        result: In[Everything],
        literal: In[Everything],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = TypedValues.show
        return self._call("show", result=result, literal=literal)
