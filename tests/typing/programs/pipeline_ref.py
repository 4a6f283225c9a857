# Generated from pipeline.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin
from shared_ref import SharedRef, SharedRefExpand

if TYPE_CHECKING:
    # Pipeline
    from pipeline import Pipeline, Settings

    # Pipeline.name

    # Pipeline.count

    # Pipeline.maybe

    # Pipeline.mode
    from pipeline import Mode

    # Pipeline.refund
    from pipeline import Refund

    # Pipeline.refunds
    from pipeline import Refund

    # Pipeline.summarize
    from pipeline import Order, Summary

    # Pipeline.price
    from pipeline import Order

    # Pipeline.repeat

    # Pipeline.join

    # Pipeline.tabulate

__dagwire_twin__ = True


class PipelineRefExpand(SharedRefExpand):
    """The tasks of Pipeline, mapped over `each(...)`."""

    def name(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Pipeline.name
        return self._call("name")

    def count(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Pipeline.count
        return self._call("count")

    def maybe(self) -> TaskRef[list[int | None]]:
        if TYPE_CHECKING:
            _ = Pipeline.maybe
        return self._call("maybe")

    def mode(self) -> TaskRef[list[Mode]]:
        if TYPE_CHECKING:
            _ = Pipeline.mode
        return self._call("mode")

    def refund(self) -> TaskRef[list[Refund]]:
        if TYPE_CHECKING:
            _ = Pipeline.refund
        return self._call("refund")

    def refunds(self) -> TaskRef[list[list[Refund]]]:
        if TYPE_CHECKING:
            _ = Pipeline.refunds
        return self._call("refunds")

    def summarize(
        self,
        orders: In[list[Order]] | Each[list[Order]],
    ) -> TaskRef[list[Summary]]:
        if TYPE_CHECKING:
            _ = Pipeline.summarize
        return self._call("summarize", orders=orders)

    def price(
        self,
        order: In[Order] | Each[Order],
        *,
        rate: In[float] | Each[float] = DEFAULT,
    ) -> TaskRef[list[float]]:
        if TYPE_CHECKING:
            _ = Pipeline.price
        return self._call("price", order=order, rate=rate)

    def repeat(
        self,
        text: In[str] | Each[str],
        times: In[int] | Each[int],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Pipeline.repeat
        return self._call("repeat", text=text, times=times)

    def join(self, parts: In[list[str]] | Each[list[str]]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Pipeline.join
        return self._call("join", parts=parts)

    def tabulate(
        self,
        counts: In[dict[str, int]] | Each[dict[str, int]],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Pipeline.tabulate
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
        if TYPE_CHECKING:
            _ = Pipeline.name
        return self._call("name")

    def count(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Pipeline.count
        return self._call("count")

    def maybe(self) -> TaskRef[int | None]:
        if TYPE_CHECKING:
            _ = Pipeline.maybe
        return self._call("maybe")

    def mode(self) -> TaskRef[Mode]:
        if TYPE_CHECKING:
            _ = Pipeline.mode
        return self._call("mode")

    def refund(self) -> TaskRef[Refund]:
        if TYPE_CHECKING:
            _ = Pipeline.refund
        return self._call("refund")

    def refunds(self) -> TaskRef[list[Refund]]:
        if TYPE_CHECKING:
            _ = Pipeline.refunds
        return self._call("refunds")

    def summarize(self, orders: In[list[Order]]) -> TaskRef[Summary]:
        if TYPE_CHECKING:
            _ = Pipeline.summarize
        return self._call("summarize", orders=orders)

    def price(self, order: In[Order], *, rate: In[float] = DEFAULT) -> TaskRef[float]:
        if TYPE_CHECKING:
            _ = Pipeline.price
        return self._call("price", order=order, rate=rate)

    def repeat(self, text: In[str], times: In[int]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Pipeline.repeat
        return self._call("repeat", text=text, times=times)

    def join(self, parts: In[list[str]]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Pipeline.join
        return self._call("join", parts=parts)

    def tabulate(self, counts: In[dict[str, int]]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Pipeline.tabulate
        return self._call("tabulate", counts=counts)
