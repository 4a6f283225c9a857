# Generated from invoices.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Invoices
    from invoices import Invoices

    # Invoices.total
    from decimal import Decimal
    from invoices import Line

    # Invoices.render
    from invoices import Invoice, InvoiceInput

__dagwire_twin__ = True


class InvoicesRefExpand(Expander):
    """The tasks of Invoices, mapped over `each(...)`."""

    def total(
        self,
        lines: In[list[Line]] | Each[list[Line]],
        tax_percent: In[int] | Each[int],
    ) -> TaskRef[list[Decimal]]:
        """Flat parameters bind by position."""
        if TYPE_CHECKING:
            _ = Invoices.total
        return self._call("total", lines=lines, tax_percent=tax_percent)

    def render(
        self,
        invoice: In[InvoiceInput] | Each[InvoiceInput],
    ) -> TaskRef[list[Invoice]]:
        """A TaskInput's fields bind by name."""
        if TYPE_CHECKING:
            _ = Invoices.render
        return self._call("render", invoice=invoice)


class InvoicesRef(Twin):
    """The tasks of Invoices, taking and giving references."""

    DAG_ID: ClassVar[str] = "invoices"
    _source = ("invoices.py", "Invoices")

    @property
    def expand(self) -> InvoicesRefExpand:
        return InvoicesRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def total(self, lines: In[list[Line]], tax_percent: In[int]) -> TaskRef[Decimal]:
        """Flat parameters bind by position."""
        if TYPE_CHECKING:
            _ = Invoices.total
        return self._call("total", lines=lines, tax_percent=tax_percent)

    def render(self, invoice: In[InvoiceInput]) -> TaskRef[Invoice]:
        """A TaskInput's fields bind by name."""
        if TYPE_CHECKING:
            _ = Invoices.render
        return self._call("render", invoice=invoice)
