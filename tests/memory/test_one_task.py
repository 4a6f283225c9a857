"""`testing.run_task`."""

from datetime import UTC, datetime

import pytest

from dagwire import Ask, Client, Context, DagError
from dagwire.testing import World, run_task

SOURCE = """
from flow_ref import FlowRef

@Builder.Dag(id="sales", task_defaults=Builder.Task(retries=1))
class Flow:
    @Builder.Task
    def never(self) -> float:
        raise AssertionError

    @Builder.Task(id="sum")
    def total(self, rate: float, client: Client, ctx: Context, times: int = 2) -> tuple[str, float]:
        amount = float(client.get_variable("amount")) * rate * times
        return f"{ctx.dag_id}.{ctx.task_id}@{client.get_connection('db').host}", amount

    @wiring
    def flow(f: FlowRef) -> None:
        f.total(f.never())

@Builder.Dag(id="stubs")
class Handlers:
    word = "made"

    @Builder.Task(id="other", do_xcom_push=False)
    def say(self, ctx: Context) -> str:
        return f"{ctx.task_id} {self.word}"
"""


def test_a_task_runs_alone_with_its_options_a_client_and_a_context(project, monkeypatch):
    module = project.load(SOURCE)
    flow, handlers = module.Flow, module.Handlers()
    monkeypatch.chdir(project.folder)
    given = {"variables": {"amount": 5}, "connections": {"db": "postgres://here/db"}}
    result = run_task(flow.total, {"rate": 2}, **given)
    assert (result.state, result.value) == ("success", ("sales.sum@here", 20.0))
    failed = run_task(flow.total, {"rate": 2})
    assert (failed.state, failed.tries, "'amount'" in str(failed.error)) == ("failed", 2, True)
    handlers.word = "given"
    assert run_task(module.Handlers.say).value == "other made"
    assert run_task(handlers.say).value == "other given"
    assert not (project.folder / ".dagwire").exists()


def approve(amount: int | None, client: Client, ctx: Context) -> None:
    if ctx.answer is None:
        raise Ask("Pay?", options=["yes", "no"])
    client.set_variable("paid", [amount, ctx.answer, ctx.logical_date.day])


def test_a_function_gets_its_answer_date_and_world():
    world, day = World(), datetime(2026, 3, 4, tzinfo=UTC)
    result = run_task(approve, {"amount": None}, answer="yes", logical_date=day, world=world)
    assert (result.state, world.variables["paid"]) == ("success", '[null,"yes",4]')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs 'amount'"),
        ({"amonut": 1}, "takes no argument 'amonut'"),
        ({"amount": "1"}, "the argument amount does not fit int"),
    ],
)
def test_arguments_that_do_not_fit_are_refused_at_the_call(arguments, message):
    with pytest.raises(DagError, match=message) as caught:
        run_task(approve, arguments)
    assert caught.value.problems[0].span.path == __file__
