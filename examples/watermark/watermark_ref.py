# Generated from watermark.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # CopyReadings
    from watermark import CopyReadings

    # CopyReadings.copy

    # Summarize
    from watermark import Summarize

    # Summarize.count_new_rows

__dagwire_twin__ = True


class CopyReadingsRefExpand(Expander):
    """The tasks of CopyReadings, mapped over `each(...)`."""

    def copy(
        self,
        batch_size: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[list[float]]]:
        """Take the next readings after the watermark."""
        if TYPE_CHECKING:
            _ = CopyReadings.copy
        return self._call("copy", batch_size=batch_size)


class CopyReadingsRef(Twin):
    """The tasks of CopyReadings, taking and giving references."""

    DAG_ID: ClassVar[str] = "copy_readings"
    _source = ("watermark.py", "CopyReadings")

    @property
    def expand(self) -> CopyReadingsRefExpand:
        return CopyReadingsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def copy(self, batch_size: In[int] = DEFAULT) -> TaskRef[list[float]]:
        """Take the next readings after the watermark."""
        if TYPE_CHECKING:
            _ = CopyReadings.copy
        return self._call("copy", batch_size=batch_size)


class SummarizeRefExpand(Expander):
    """The tasks of Summarize, mapped over `each(...)`."""

    def count_new_rows(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Summarize.count_new_rows
        return self._call("count_new_rows")


class SummarizeRef(Twin):
    """The tasks of Summarize, taking and giving references."""

    DAG_ID: ClassVar[str] = "summarize_readings"
    _source = ("watermark.py", "Summarize")

    @property
    def expand(self) -> SummarizeRefExpand:
        return SummarizeRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def count_new_rows(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Summarize.count_new_rows
        return self._call("count_new_rows")
