# Generated from pipeline.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, In, Ref, TaskRef
from shared_ref import SharedRef, SharedRefExpand

if TYPE_CHECKING:
    from pipeline import Mode, Order, Refund, Settings, Summary

__dagwire_twin__ = "501b8b71a8c220b3-c4a1672d581e1299"


class PipelineRefExpand(SharedRefExpand):
    """The tasks of Pipeline, mapped over `each(...)`."""

    def name(self) -> TaskRef[list[str]]:
        return self._call("name")

    def count(self) -> TaskRef[list[int]]:
        return self._call("count")

    def maybe(self) -> TaskRef[list[int | None]]:
        return self._call("maybe")

    def mode(self) -> TaskRef[list[Mode]]:
        return self._call("mode")

    def refund(self) -> TaskRef[list[Refund]]:
        return self._call("refund")

    def refunds(self) -> TaskRef[list[list[Refund]]]:
        return self._call("refunds")

    def summarize(
        self,
        orders: In[list[Order]] | Each[list[Order]],
    ) -> TaskRef[list[Summary]]:
        return self._call("summarize", orders=orders)

    def price(
        self,
        order: In[Order] | Each[Order],
        *,
        rate: In[float] | Each[float] = DEFAULT,
    ) -> TaskRef[list[float]]:
        return self._call("price", order=order, rate=rate)

    def repeat(
        self,
        text: In[str] | Each[str],
        times: In[int] | Each[int],
    ) -> TaskRef[list[str]]:
        return self._call("repeat", text=text, times=times)

    def join(self, parts: In[list[str]] | Each[list[str]]) -> TaskRef[list[str]]:
        return self._call("join", parts=parts)

    def tabulate(
        self,
        counts: In[dict[str, int]] | Each[dict[str, int]],
    ) -> TaskRef[list[None]]:
        return self._call("tabulate", counts=counts)


class PipelineRef(SharedRef):
    """The tasks of Pipeline, taking and giving references."""

    DAG_ID: ClassVar[str] = "pipeline"
    _source = ("pipeline.py", "Pipeline")

    @property
    def params(self) -> Ref[Settings]:
        return self._params()

    @property
    def expand(self) -> PipelineRefExpand:
        return PipelineRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(
        cls,
        customer: str,
        *,
        id: str | None = None,
        **options: Unpack[DagOptions],
    ) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options, customer=customer)

    def name(self) -> TaskRef[str]:
        return self._call("name")

    def count(self) -> TaskRef[int]:
        return self._call("count")

    def maybe(self) -> TaskRef[int | None]:
        return self._call("maybe")

    def mode(self) -> TaskRef[Mode]:
        return self._call("mode")

    def refund(self) -> TaskRef[Refund]:
        return self._call("refund")

    def refunds(self) -> TaskRef[list[Refund]]:
        return self._call("refunds")

    def summarize(self, orders: In[list[Order]]) -> TaskRef[Summary]:
        return self._call("summarize", orders=orders)

    def price(self, order: In[Order], *, rate: In[float] = DEFAULT) -> TaskRef[float]:
        return self._call("price", order=order, rate=rate)

    def repeat(self, text: In[str], times: In[int]) -> TaskRef[str]:
        return self._call("repeat", text=text, times=times)

    def join(self, parts: In[list[str]]) -> TaskRef[str]:
        return self._call("join", parts=parts)

    def tabulate(self, counts: In[dict[str, int]]) -> TaskRef[None]:
        return self._call("tabulate", counts=counts)
