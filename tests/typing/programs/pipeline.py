"""The tasks that good.py and bad.py wire. These programs are only ever type-checked."""

from dataclasses import dataclass
from enum import Enum

from pipeline_ref import PipelineRef
from shared import Shared

from dagwire import Builder, Client, Context, wiring


@dataclass
class Order:
    amount: float


@dataclass
class Refund(Order):
    reason: str


@dataclass
class Summary:
    rows: int
    orders: list[Order]


class Mode(Enum):
    FULL = "full"


@dataclass
class Settings:
    region: str = "uk"
    sizes: tuple[int, ...] = (1, 2)


@Builder.Dag(id="pipeline", params=Settings, task_defaults=Builder.Task(retries=1))
class Pipeline(Shared):
    @Builder.Task
    def name(self, client: Client) -> str:
        raise NotImplementedError

    @Builder.Task(retries=2)
    async def count(self) -> int:
        raise NotImplementedError

    @Builder.Task
    def maybe(self) -> int | None:
        raise NotImplementedError

    @Builder.Task
    def mode(self) -> Mode:
        raise NotImplementedError

    @Builder.Task
    def refund(self) -> Refund:
        raise NotImplementedError

    @Builder.Task
    def refunds(self) -> list[Refund]:
        raise NotImplementedError

    @Builder.Task
    def summarize(self, orders: list[Order]) -> Summary:
        raise NotImplementedError

    @Builder.Task
    def price(self, order: Order, ctx: Context, *, rate: float = 1.0) -> float:
        raise NotImplementedError

    @Builder.Task
    def repeat(self, text: str, times: int) -> str:
        raise NotImplementedError

    @Builder.Task
    def join(self, parts: list[str]) -> str:
        raise NotImplementedError

    @Builder.Task
    def tabulate(self, counts: dict[str, int]) -> None:
        raise NotImplementedError

    @wiring
    def flow(f: PipelineRef, customer: str) -> None:
        f.repeat(customer, f.count())
