# Generated from steps.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Steps
    from .steps import Steps

    # Steps.number

    # Steps.numbers

    # Steps.table

    # Steps.flag

    # Steps.add

    # Steps.total

    # Steps.keep

    # Steps.documented

    # AnyShape
    from .steps import AnyShape, Wire

    # Documented
    from .steps import Documented

__dagwire_twin__ = True


class StepsRefExpand(Expander):
    """The tasks of Steps, mapped over `each(...)`."""

    def number(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.number
        return self._call("number")

    def numbers(self) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Steps.numbers
        return self._call("numbers")

    def table(self) -> TaskRef[list[dict[str, list[int]]]]:
        if TYPE_CHECKING:
            _ = Steps.table
        return self._call("table")

    def flag(self) -> TaskRef[list[bool]]:
        if TYPE_CHECKING:
            _ = Steps.flag
        return self._call("flag")

    def add(
        self,
        a: In[int] | Each[int] = DEFAULT,
        b: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.add
        return self._call("add", a=a, b=b)

    def total(self, values: In[list[int]] | Each[list[int]]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.total
        return self._call("total", values=values)

    def keep(
        self,
        record: In[dict[str, str]] | Each[dict[str, str]],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Steps.keep
        return self._call("keep", record=record)

    def documented(self) -> TaskRef[list[None]]:
        """Loads the *orders*.

        Twice, if need be.
        """
        if TYPE_CHECKING:
            _ = Steps.documented
        return self._call("documented")


class StepsRef(Twin):
    """The tasks of Steps, taking and giving references."""

    _source = ("steps.py", "Steps")

    @property
    def expand(self) -> StepsRefExpand:
        return StepsRefExpand(self)

    def number(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Steps.number
        return self._call("number")

    def numbers(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.numbers
        return self._call("numbers")

    def table(self) -> TaskRef[dict[str, list[int]]]:
        if TYPE_CHECKING:
            _ = Steps.table
        return self._call("table")

    def flag(self) -> TaskRef[bool]:
        if TYPE_CHECKING:
            _ = Steps.flag
        return self._call("flag")

    def add(self, a: In[int] = DEFAULT, b: In[int] = DEFAULT) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Steps.add
        return self._call("add", a=a, b=b)

    def total(self, values: In[list[int]]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Steps.total
        return self._call("total", values=values)

    def keep(self, record: In[dict[str, str]]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Steps.keep
        return self._call("keep", record=record)

    def documented(self) -> TaskRef[None]:
        """Loads the *orders*.

        Twice, if need be.
        """
        if TYPE_CHECKING:
            _ = Steps.documented
        return self._call("documented")


class AnyShapeRefExpand(StepsRefExpand):
    """The tasks of AnyShape, mapped over `each(...)`."""


class AnyShapeRef(StepsRef):
    """The tasks of AnyShape, taking and giving references."""

    DAG_ID: ClassVar[str] = "oracle"
    _source = ("steps.py", "AnyShape")

    @property
    def expand(self) -> AnyShapeRefExpand:
        return AnyShapeRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(
        cls,
        wire: Wire,
        *,
        id: str | None = None,
        **options: Unpack[DagOptions],
    ) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options, wire=wire)


class DocumentedRefExpand(StepsRefExpand):
    """The tasks of Documented, mapped over `each(...)`."""


class DocumentedRef(StepsRef):
    """The tasks of Documented, taking and giving references."""

    DAG_ID: ClassVar[str] = "Documented"
    _source = ("steps.py", "Documented")

    @property
    def expand(self) -> DocumentedRefExpand:
        return DocumentedRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)
