from dataclasses import dataclass
from datetime import timedelta

from sales_ref import SalesRef

from dagwire import Builder, Client, Context, wiring


@dataclass
class Order:
    id: str
    amount: float


@Builder.Dag(id="sales", schedule="@daily", task_defaults=Builder.Task(retries=1))
class Sales:
    @Builder.Task(retries=3, retry_delay=timedelta(minutes=1))
    def extract(self, client: Client) -> list[Order]:
        """Read the day's orders."""
        return [Order("a", 10.0), Order("b", 30.0)]

    @Builder.Task(execution_timeout="PT5M")
    def total(self, orders: list[Order], rate: float = 1.0) -> float:
        """Add them up.

        Args:
            rate: what the total is multiplied by.
        """
        return sum(order.amount for order in orders) * rate

    @Builder.Task
    def load(self, ctx: Context, total: float) -> str:
        return f"{ctx.dag_id}: {total}"

    @wiring
    def flow(f: SalesRef) -> None:
        f.load(f.total(f.extract(), rate=0.5))
