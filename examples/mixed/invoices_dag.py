"""An ordinary Airflow Dag. Its stub tasks run in the bundle that is packed from invoices.py."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from airflow.sdk import dag, task


@dataclass
class Line:
    item: str
    quantity: int
    unit_price: Decimal


@task
def fetch_lines() -> list[Line]:
    return [Line("paper", 3, Decimal("4.20")), Line("toner", 1, Decimal("61.00"))]


@task
def fetch_date() -> date:
    return date(2026, 3, 2)


@task.stub(queue="dagwire-handlers")
def total(lines: list[Line], tax_percent: int): ...


@task.stub(queue="dagwire-handlers")
def render(customerName: str, issued: date, amount: str, days_to_pay: int = 30): ...


@task
def send(invoice: dict[str, str]) -> None:
    print(f"Sending: {invoice['text']}")


@dag
def invoices():
    amount = total(fetch_lines(), 20)
    send(render("Acme", issued=fetch_date(), amount=amount))


invoices()
