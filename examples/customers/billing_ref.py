# Generated from billing.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Billing
    from billing import Billing

    # Billing.price
    from decimal import Decimal

    # Billing.discount
    from decimal import Decimal

    # Billing.invoice
    from decimal import Decimal

__dagwire_twin__ = True


class BillingRefExpand(Expander):
    """The tasks of Billing, mapped over `each(...)`."""

    def price(
        self,
        seats: In[int] | Each[int],
        per_seat: In[Decimal] | Each[Decimal],
    ) -> TaskRef[list[Decimal]]:
        if TYPE_CHECKING:
            _ = Billing.price
        return self._call("price", seats=seats, per_seat=per_seat)

    def discount(self, amount: In[Decimal] | Each[Decimal]) -> TaskRef[list[Decimal]]:
        if TYPE_CHECKING:
            _ = Billing.discount
        return self._call("discount", amount=amount)

    def invoice(
        self,
        customer: In[str] | Each[str],
        amount: In[Decimal] | Each[Decimal],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Billing.invoice
        return self._call("invoice", customer=customer, amount=amount)


class BillingRef(Twin):
    """The tasks of Billing, taking and giving references."""

    DAG_ID: ClassVar[str] = "Billing"
    _source = ("billing.py", "Billing")

    @property
    def expand(self) -> BillingRefExpand:
        return BillingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(
        cls,
        customer: str,
        seats: int,
        *,
        id: str | None = None,
        **options: Unpack[DagOptions],
    ) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options, customer=customer, seats=seats)

    def price(self, seats: In[int], per_seat: In[Decimal]) -> TaskRef[Decimal]:
        if TYPE_CHECKING:
            _ = Billing.price
        return self._call("price", seats=seats, per_seat=per_seat)

    def discount(self, amount: In[Decimal]) -> TaskRef[Decimal]:
        if TYPE_CHECKING:
            _ = Billing.discount
        return self._call("discount", amount=amount)

    def invoice(self, customer: In[str], amount: In[Decimal]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Billing.invoice
        return self._call("invoice", customer=customer, amount=amount)
