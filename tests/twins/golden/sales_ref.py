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

    # Sales.total
    from sales import Order

    # Sales.load

__dagwire_twin__ = True


class SalesRefExpand(Expander):
    """The tasks of Sales, mapped over `each(...)`."""

    def extract(self) -> TaskRef[list[list[Order]]]:
        """Read the day's orders."""
        if TYPE_CHECKING:
            _ = Sales.extract
        return self._call("extract")

    def total(
        self,
        orders: In[list[Order]] | Each[list[Order]],
        rate: In[float] | Each[float] = DEFAULT,
    ) -> TaskRef[list[float]]:
        """Add them up.

        Args:
            rate: what the total is multiplied by.
        """
        if TYPE_CHECKING:
            _ = Sales.total
        return self._call("total", orders=orders, rate=rate)

    def load(self, total: In[float] | Each[float]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Sales.load
        return self._call("load", total=total)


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
        """Read the day's orders."""
        if TYPE_CHECKING:
            _ = Sales.extract
        return self._call("extract")

    def total(
        self,
        orders: In[list[Order]],
        rate: In[float] = DEFAULT,
    ) -> TaskRef[float]:
        """Add them up.

        Args:
            rate: what the total is multiplied by.
        """
        if TYPE_CHECKING:
            _ = Sales.total
        return self._call("total", orders=orders, rate=rate)

    def load(self, total: In[float]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Sales.load
        return self._call("load", total=total)
