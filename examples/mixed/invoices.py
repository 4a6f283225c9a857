"""Handlers for the stub tasks of the Python Dag `invoices`. With no wiring, it defines no Dag."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated

from dagwire import ArgName, Builder, TaskInput


@dataclass
class Line:
    item: str
    quantity: int
    unit_price: Decimal


class InvoiceInput(TaskInput):
    customer_name: str  # Matches `customerName`: case and underscores are ignored.
    issued: date
    gross: Annotated[Decimal, ArgName("amount")]
    days_to_pay: int


@dataclass
class Invoice:
    due: date
    text: str


@Builder.Dag(id="invoices")
class Invoices:
    @Builder.Task
    def total(self, lines: list[Line], tax_percent: int) -> Decimal:
        """Flat parameters bind by position."""
        net = sum((line.quantity * line.unit_price for line in lines), Decimal(0))
        return round(net * (100 + tax_percent) / 100, 2)

    @Builder.Task
    def render(self, invoice: InvoiceInput) -> Invoice:
        """A TaskInput's fields bind by name."""
        due = invoice.issued + timedelta(days=invoice.days_to_pay)
        return Invoice(due, f"{invoice.customer_name} owes {invoice.gross} by {due}")
