# Generated from stock.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Stock
    from .stock import Stock

    # Stock.jobs
    from .stock import Job

    # Stock.number

    # Stock.sizes

    # Stock.fail

__dagwire_twin__ = True


class StockRefExpand(Expander):
    """The tasks of Stock, mapped over `each(...)`."""

    def jobs(self) -> TaskRef[list[list[Job]]]:
        if TYPE_CHECKING:
            _ = Stock.jobs
        return self._call("jobs")

    def number(self, value: In[int] | Each[int]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Stock.number
        return self._call("number", value=value)

    def sizes(self) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Stock.sizes
        return self._call("sizes")

    def fail(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Stock.fail
        return self._call("fail")


class StockRef(Twin):
    """The tasks of Stock, taking and giving references."""

    DAG_ID: ClassVar[str] = "to_dag_stock"
    _source = ("stock.py", "Stock")

    @property
    def expand(self) -> StockRefExpand:
        return StockRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def jobs(self) -> TaskRef[list[Job]]:
        if TYPE_CHECKING:
            _ = Stock.jobs
        return self._call("jobs")

    def number(self, value: In[int]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Stock.number
        return self._call("number", value=value)

    def sizes(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Stock.sizes
        return self._call("sizes")

    def fail(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Stock.fail
        return self._call("fail")
