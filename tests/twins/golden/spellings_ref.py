# Generated from spellings.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from builtins import property as property_
from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, Ref, TaskRef, Twin
from dagwire import In as In_

if TYPE_CHECKING:
    # Spellings
    from spellings import Spellings

    # Spellings.fetch
    from spellings import Rows

    # Spellings.convert
    import decimal
    from typing import Any, Literal
    from spellings import Rows, Spellings

    # Spellings.zählen
    from spellings import In, Spellings

    # Spellings.property
    from spellings import In

    # Handlers
    from spellings import Handlers

    # Handlers.transform
    from spellings import Label

__dagwire_twin__ = True


class TangleExpand(Expander):
    """The tasks of Spellings, mapped over `each(...)`."""

    def fetch(self, limit: In_[int] | Each[int] = DEFAULT) -> TaskRef[list[Rows]]:
        if TYPE_CHECKING:
            _ = Spellings.fetch
        return self._call("fetch", limit=limit)

    def convert(
        self,
        rows: In_[Rows] | Each[Rows],
        /,
        mode: In_[Literal["fast", "it's \\ slow", -1]] | Each[Literal["fast", "it's \\ slow", -1]],
        *,
        rate: In_[decimal.Decimal | None] | Each[decimal.Decimal | None] = DEFAULT,
        extra: In_[tuple[Any, ...]] | Each[tuple[Any, ...]] = DEFAULT,
    ) -> TaskRef[list[list[Spellings.Row]]]:
        if TYPE_CHECKING:
            _ = Spellings.convert
        return self._call("convert", rows=rows, mode=mode, rate=rate, extra=extra)

    def zählen(
        self,
        rows: In_[list[Spellings.Row]] | Each[list[Spellings.Row]],
    ) -> TaskRef[list[In]]:
        """Ends with a quote, and has a \\n, {{ ds }} and $(id) in "it" """
        if TYPE_CHECKING:
            _ = Spellings.zählen
        return self._call("zählen", rows=rows)

    def property(self, found: In_[In] | Each[In]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Spellings.property
        return self._call("property", found=found)


class Tangle(Twin):
    """The tasks of Spellings, taking and giving references."""

    _source = ("spellings.py", "Spellings")

    @property_
    def expand(self) -> TangleExpand:
        return TangleExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def fetch(self, limit: In_[int] = DEFAULT) -> TaskRef[Rows]:
        if TYPE_CHECKING:
            _ = Spellings.fetch
        return self._call("fetch", limit=limit)

    def convert(
        self,
        rows: In_[Rows],
        /,
        mode: In_[Literal["fast", "it's \\ slow", -1]],
        *,
        rate: In_[decimal.Decimal | None] = DEFAULT,
        extra: In_[tuple[Any, ...]] = DEFAULT,
    ) -> TaskRef[list[Spellings.Row]]:
        if TYPE_CHECKING:
            _ = Spellings.convert
        return self._call("convert", rows=rows, mode=mode, rate=rate, extra=extra)

    def zählen(self, rows: In_[list[Spellings.Row]]) -> TaskRef[In]:
        """Ends with a quote, and has a \\n, {{ ds }} and $(id) in "it" """
        if TYPE_CHECKING:
            _ = Spellings.zählen
        return self._call("zählen", rows=rows)

    def property(self, found: In_[In]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Spellings.property
        return self._call("property", found=found)


class HandlersRefExpand(Expander):
    """The tasks of Handlers, mapped over `each(...)`."""

    def transform(self, label: In_[Label] | Each[Label]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Handlers.transform
        return self._call("transform", label=label)


class HandlersRef(Twin):
    """The tasks of Handlers, taking and giving references."""

    DAG_ID: ClassVar[str] = "python_dag"
    _source = ("spellings.py", "Handlers")

    @property_
    def expand(self) -> HandlersRefExpand:
        return HandlersRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def transform(self, label: In_[Label]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Handlers.transform
        return self._call("transform", label=label)
