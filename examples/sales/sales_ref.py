# Generated from sales.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Sales
    from sales import Sales

    # Sales.extract
    from sales import Order

    # Sales.load
    from pathlib import Path
    from sales import Order

    # Sales.totals
    from decimal import Decimal
    from pathlib import Path

    # Sales.report
    from decimal import Decimal

__dagwire_twin__ = True


class SalesRefExpand(Expander):
    """The tasks of Sales, mapped over `each(...)`."""

    def extract(self) -> TaskRef[list[list[Order]]]:
        """Read the CSV that the Variable `sales_csv` names, or else the sample."""
        if TYPE_CHECKING:
            _ = Sales.extract
        return self._call("extract")

    def load(self, orders: In[list[Order]] | Each[list[Order]]) -> TaskRef[list[Path]]:
        """Replace the orders table, so that a retry loads nothing twice."""
        if TYPE_CHECKING:
            _ = Sales.load
        return self._call("load", orders=orders)

    def totals(
        self,
        database: In[Path] | Each[Path],
    ) -> TaskRef[list[dict[str, Decimal]]]:
        if TYPE_CHECKING:
            _ = Sales.totals
        return self._call("totals", database=database)

    def report(
        self,
        totals: In[dict[str, Decimal]] | Each[dict[str, Decimal]],
        top: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Sales.report
        return self._call("report", totals=totals, top=top)


class SalesRef(Twin):
    """The tasks of Sales, taking and giving references."""

    DAG_ID: ClassVar[str] = "sales"
    _source = ("sales.py", "Sales")

    @property
    def expand(self) -> SalesRefExpand:
        return SalesRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def extract(self) -> TaskRef[list[Order]]:
        """Read the CSV that the Variable `sales_csv` names, or else the sample."""
        if TYPE_CHECKING:
            _ = Sales.extract
        return self._call("extract")

    def load(self, orders: In[list[Order]]) -> TaskRef[Path]:
        """Replace the orders table, so that a retry loads nothing twice."""
        if TYPE_CHECKING:
            _ = Sales.load
        return self._call("load", orders=orders)

    def totals(self, database: In[Path]) -> TaskRef[dict[str, Decimal]]:
        if TYPE_CHECKING:
            _ = Sales.totals
        return self._call("totals", database=database)

    def report(
        self,
        totals: In[dict[str, Decimal]],
        top: In[int] = DEFAULT,
    ) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Sales.report
        return self._call("report", totals=totals, top=top)
