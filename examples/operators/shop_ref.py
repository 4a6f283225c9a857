# Generated from shop.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Shop
    from shop import Shop, ShopParams

    # Shop.export
    from pathlib import Path

    # Shop.summarize
    from shop import Summary

__dagwire_twin__ = True


class ShopRefExpand(Expander):
    """The tasks of Shop, mapped over `each(...)`."""

    def export(self, orders: In[int] | Each[int]) -> TaskRef[list[Path]]:
        """Stands in for the system that delivers the file."""
        if TYPE_CHECKING:
            _ = Shop.export
        return self._call("export", orders=orders)

    def summarize(
        self,
        newest_first: In[list[tuple[str, int]]] | Each[list[tuple[str, int]]],
    ) -> TaskRef[list[Summary]]:
        if TYPE_CHECKING:
            _ = Shop.summarize
        return self._call("summarize", newest_first=newest_first)


class ShopRef(Twin):
    """The tasks of Shop, taking and giving references."""

    DAG_ID: ClassVar[str] = "shop"
    _source = ("shop.py", "Shop")

    @property
    def params(self) -> Ref[ShopParams]:
        return self._params()

    @property
    def expand(self) -> ShopRefExpand:
        return ShopRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def export(self, orders: In[int]) -> TaskRef[Path]:
        """Stands in for the system that delivers the file."""
        if TYPE_CHECKING:
            _ = Shop.export
        return self._call("export", orders=orders)

    def summarize(self, newest_first: In[list[tuple[str, int]]]) -> TaskRef[Summary]:
        if TYPE_CHECKING:
            _ = Shop.summarize
        return self._call("summarize", newest_first=newest_first)
