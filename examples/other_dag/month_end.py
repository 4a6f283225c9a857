"""Start another Dag, and wait for it without holding a worker."""

from dataclasses import dataclass
from datetime import timedelta

from month_end_ref import CloseBooksRef, MonthEndRef

from dagwire import Builder, Client, Context, Fail, Reschedule, wiring


@dataclass
class Ledger:
    debits: int = 0
    credits: int = 0


@Builder.Dag(id="close_books", params=Ledger, is_paused_upon_creation=False)
class CloseBooks:
    @Builder.Task
    def balance(self, ledger: Ledger) -> None:
        if ledger.debits != ledger.credits:
            raise Fail(f"the books are out by {ledger.debits - ledger.credits}")

    @wiring
    def flow(f: CloseBooksRef) -> None:
        f.balance(f.params)


@Builder.Dag(id="month_end", params=Ledger)
class MonthEnd:
    @Builder.Task
    def start(self, client: Client, ctx: Context, ledger: Ledger) -> str:
        """The run id comes from our own, so a retry starts no second run."""
        return client.trigger_dag(CloseBooksRef.DAG_ID, vars(ledger), run_id=f"for_{ctx.run_id}")

    @Builder.Task
    def wait(self, client: Client, run_id: str) -> str:
        state = client.get_dag_run_state(CloseBooksRef.DAG_ID, run_id)
        if state == "failed":
            raise Fail("the books did not close")
        if state != "success":
            raise Reschedule(after=timedelta(seconds=5), timeout=timedelta(hours=2))
        return "closed"

    @wiring
    def flow(f: MonthEndRef) -> None:
        f.wait(f.start(f.params))
