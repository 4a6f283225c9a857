# Generated from readings.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Readings
    from readings import Readings, ReadingsParams

    # Readings.collect
    from readings import ReadingsParams, Table

    # Readings.average
    from readings import Table

    # Readings.remove
    from readings import Table

__dagwire_twin__ = True


class ReadingsRefExpand(Expander):
    """The tasks of Readings, mapped over `each(...)`."""

    def collect(
        self,
        params: In[ReadingsParams] | Each[ReadingsParams],
    ) -> TaskRef[list[Table]]:
        """The path holds the run's id, so a retry replaces the file and runs never share one."""
        if TYPE_CHECKING:
            _ = Readings.collect
        return self._call("collect", params=params)

    def average(
        self,
        table: In[Table] | Each[Table],
    ) -> TaskRef[list[dict[str, float]]]:
        """Reads a row at a time, so the table need not fit in memory either."""
        if TYPE_CHECKING:
            _ = Readings.average
        return self._call("average", table=table)

    def remove(self, table: In[Table] | Each[Table]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Readings.remove
        return self._call("remove", table=table)


class ReadingsRef(Twin):
    """The tasks of Readings, taking and giving references."""

    DAG_ID: ClassVar[str] = "readings"
    _source = ("readings.py", "Readings")

    @property
    def params(self) -> Ref[ReadingsParams]:
        return self._params()

    @property
    def expand(self) -> ReadingsRefExpand:
        return ReadingsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def collect(self, params: In[ReadingsParams]) -> TaskRef[Table]:
        """The path holds the run's id, so a retry replaces the file and runs never share one."""
        if TYPE_CHECKING:
            _ = Readings.collect
        return self._call("collect", params=params)

    def average(self, table: In[Table]) -> TaskRef[dict[str, float]]:
        """Reads a row at a time, so the table need not fit in memory either."""
        if TYPE_CHECKING:
            _ = Readings.average
        return self._call("average", table=table)

    def remove(self, table: In[Table]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Readings.remove
        return self._call("remove", table=table)
