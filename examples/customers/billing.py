"""One class, built into one Dag for each customer in a config file."""

import tomllib
from decimal import Decimal
from pathlib import Path

from billing_ref import BillingRef

from dagwire import Builder, Bundle, variable, wiring


@Builder.Dag(tags=["billing"])
class Billing:
    @Builder.Task
    def price(self, seats: int, per_seat: Decimal) -> Decimal:
        return seats * per_seat

    @Builder.Task
    def discount(self, amount: Decimal) -> Decimal:
        return amount * Decimal("0.9")

    @Builder.Task
    def invoice(self, customer: str, amount: Decimal) -> str:
        return f"{customer} owes {amount:.2f}"

    @wiring
    def flow(f: BillingRef, customer: str, seats: int) -> None:
        amount = f.price(seats, variable("per_seat", Decimal, default=Decimal(12)))
        if seats > 100:  # Known while wiring, so a plain `if` shapes the graph.
            amount = f.discount(amount)
        f.invoice(customer, amount)


config = tomllib.loads(Path(__file__).with_name("customers.toml").read_text(encoding="utf-8"))
bundle = Bundle()
for customer in config["customers"]:
    bundle.register(
        BillingRef.build(
            customer["name"],
            customer["seats"],
            id=f"billing_{customer['name']}",
            schedule=customer["schedule"],
            timezone=customer["timezone"],
        )
    )
