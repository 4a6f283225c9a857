from __future__ import annotations

from dagwire import Builder, wiring

from .. import common
from ..models import EUROPE, CustomerReport
from .customers_ref import CustomersRef, WeeklyRef


@Builder.Dag(params=EUROPE)
class Customers(common.Reporting, common.Quiet):
    @Builder.Task
    def count(self, customer: str, region: str) -> int:
        return len(customer + region)

    @Builder.Task
    def report(self, rows: int) -> CustomerReport:
        return CustomerReport(rows, "acme")

    @wiring
    def flow(f: CustomersRef, customer: str = "acme") -> None:
        f.report(f.count(customer, f.params.get(lambda settings: settings.region)))


@Builder.Dag(id="weekly", schedule="@weekly")
class Weekly(Customers):
    @wiring
    def flow(f: WeeklyRef) -> None:  # type: ignore[override]
        f.report(7)
