# Generated from customers.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

from ..common_ref import (
    AlertingRef,
    AlertingRefExpand,
    ReportingRef,
    ReportingRefExpand,
)

if TYPE_CHECKING:
    # Customers
    from ..models import Settings
    from .customers import Customers

    # Customers.count

    # Customers.report
    from ..models import CustomerReport

    # Weekly
    from .customers import Weekly

__dagwire_twin__ = True


class CustomersRefExpand(ReportingRefExpand, AlertingRefExpand):
    """The tasks of Customers, mapped over `each(...)`."""

    def count(
        self,
        customer: In[str] | Each[str],
        region: In[str] | Each[str],
    ) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Customers.count
        return self._call("count", customer=customer, region=region)

    def report(self, rows: In[int] | Each[int]) -> TaskRef[list[CustomerReport]]:  # type: ignore[override, unused-ignore]
        if TYPE_CHECKING:
            _ = Customers.report
        return self._call("report", rows=rows)


class CustomersRef(ReportingRef, AlertingRef):
    """The tasks of Customers, taking and giving references."""

    DAG_ID: ClassVar[str] = "Customers"
    _source = ("customers.py", "Customers")

    @property
    def params(self) -> Ref[Settings]:
        return self._params()

    @property
    def expand(self) -> CustomersRefExpand:
        return CustomersRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(
        cls,
        customer: str = DEFAULT,
        *,
        id: str | None = None,
        **options: Unpack[DagOptions],
    ) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options, customer=customer)

    def count(self, customer: In[str], region: In[str]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Customers.count
        return self._call("count", customer=customer, region=region)

    def report(self, rows: In[int]) -> TaskRef[CustomerReport]:  # type: ignore[override, unused-ignore]
        if TYPE_CHECKING:
            _ = Customers.report
        return self._call("report", rows=rows)


class WeeklyRefExpand(CustomersRefExpand):
    """The tasks of Weekly, mapped over `each(...)`."""


class WeeklyRef(CustomersRef):
    """The tasks of Weekly, taking and giving references."""

    DAG_ID: ClassVar[str] = "weekly"
    _source = ("customers.py", "Weekly")

    @property
    def expand(self) -> WeeklyRefExpand:
        return WeeklyRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:  # type: ignore[override, unused-ignore]
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)
