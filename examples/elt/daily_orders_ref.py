# Generated from daily_orders.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # DailyOrders
    from daily_orders import DailyOrders

    # DailyOrders.list_pages

    # DailyOrders.fetch
    from daily_orders import Orders

    # DailyOrders.combine
    from daily_orders import Orders

    # DailyOrders.audit
    import polars as pl

    # DailyOrders.load
    from daily_orders import Orders

__dagwire_twin__ = True


class DailyOrdersRefExpand(Expander):
    """The tasks of DailyOrders, mapped over `each(...)`."""

    def list_pages(self) -> TaskRef[list[list[int]]]:
        """A day with no orders still has one page, so that the load empties that day."""
        if TYPE_CHECKING:
            _ = DailyOrders.list_pages
        return self._call("list_pages")

    def fetch(self, page: In[int] | Each[int]) -> TaskRef[list[Orders]]:
        if TYPE_CHECKING:
            _ = DailyOrders.fetch
        return self._call("fetch", page=page)

    def combine(
        self,
        pages: In[list[Orders]] | Each[list[Orders]],
    ) -> TaskRef[list[Orders]]:
        """An order can be on two pages, if others arrive while the pages are being read."""
        if TYPE_CHECKING:
            _ = DailyOrders.combine
        return self._call("combine", pages=pages)

    def audit(
        self,
        orders: In[pl.DataFrame] | Each[pl.DataFrame],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = DailyOrders.audit
        return self._call("audit", orders=orders)

    def load(self, orders: In[Orders] | Each[Orders]) -> TaskRef[list[int]]:
        """One transaction, so a reader sees the old day or the new one."""
        if TYPE_CHECKING:
            _ = DailyOrders.load
        return self._call("load", orders=orders)


class DailyOrdersRef(Twin):
    """The tasks of DailyOrders, taking and giving references."""

    DAG_ID: ClassVar[str] = "daily_orders"
    _source = ("daily_orders.py", "DailyOrders")

    @property
    def expand(self) -> DailyOrdersRefExpand:
        return DailyOrdersRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def list_pages(self) -> TaskRef[list[int]]:
        """A day with no orders still has one page, so that the load empties that day."""
        if TYPE_CHECKING:
            _ = DailyOrders.list_pages
        return self._call("list_pages")

    def fetch(self, page: In[int]) -> TaskRef[Orders]:
        if TYPE_CHECKING:
            _ = DailyOrders.fetch
        return self._call("fetch", page=page)

    def combine(self, pages: In[list[Orders]]) -> TaskRef[Orders]:
        """An order can be on two pages, if others arrive while the pages are being read."""
        if TYPE_CHECKING:
            _ = DailyOrders.combine
        return self._call("combine", pages=pages)

    def audit(self, orders: In[pl.DataFrame]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = DailyOrders.audit
        return self._call("audit", orders=orders)

    def load(self, orders: In[Orders]) -> TaskRef[int]:
        """One transaction, so a reader sees the old day or the new one."""
        if TYPE_CHECKING:
            _ = DailyOrders.load
        return self._call("load", orders=orders)
