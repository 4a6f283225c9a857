"""What is stored for a value: plain JSON, and an exact copy only where that is not enough."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pytest

from dagwire import Client, DagDef, DagError, Skip, TaskDef, each, gather
from dagwire._memory import services
from dagwire._values.exact_copy import Traits, join, split
from dagwire._values.jsonb import through_jsonb
from dagwire.testing import World, run
from tests.values.drawing import fingerprint
from tests.values.sending import arrives

COPY = "dagwire_exact_return_value"
RANKING = {"zurich": 90, "amsterdam": 50, "oslo": 10}


@dataclass
class Payment:
    amount: float
    by: str = "card"


@dataclass
class Refund(Payment):
    pass


def stored(annotation, value):
    def send() -> annotation:
        return value

    world = World()
    run(DagDef("d").add_task(TaskDef("send", send)), world=world)
    (xcoms,) = world.xcoms.values()
    return xcoms


def dag_of(*tasks):
    dag = DagDef("d")
    for task in tasks:
        dag.add_task(task)
    return dag


@pytest.mark.parametrize(
    ("annotation", "value", "plain", "has_copy"),
    [
        (list[Payment], [Payment(1.5)], [{"amount": 1.5, "by": "card"}], False),
        (dict[str, int], {"a": 1, "b": 2}, {"a": 1, "b": 2}, False),
        (dict[str, int], RANKING, RANKING, True),
        (dict[str, Any], {"a": (date(2026, 1, 2),)}, {"a": ["2026-01-02"]}, True),
        (list[float], [6.02e23, 1e16], ["6.02e+23", 10**16], True),
        (str, "a\0", "a\ufffd", True),
    ],
)
def test_the_result_is_plain_json_for_stock_tasks(annotation, value, plain, has_copy):
    xcoms = stored(annotation, value)
    assert (xcoms["return_value"], COPY in xcoms) == (plain, has_copy)


@pytest.mark.parametrize(
    ("annotation", "value"), [(int, 3), (str, "a"), (list[Payment], [Payment(1.5)])]
)
def test_a_value_that_cannot_need_a_copy_costs_one_request(monkeypatch, annotation, value):
    asked, get = [], services.MemoryXComs.get
    monkeypatch.setattr(
        services.MemoryXComs, "get", lambda self, *at: asked.append(at[0]) or get(self, *at)
    )
    assert (arrives(annotation, value), asked) == (value, ["return_value"])


def test_memory_changes_json_as_postgresql_does():
    back = through_jsonb({"bb": -0.0, "c": 6.02e23, "aa": 1.0})
    assert repr(back) == "{'c': 602000000000000000000000, 'aa': 1.0, 'bb': 0.0}"


def test_an_xcom_that_someone_has_edited_wins_over_its_copy():
    parts = split(RANKING, Traits())
    assert join({"oslo": 1}, parts.copy)[0] == {"oslo": 1}


@pytest.mark.parametrize(("sent", "from_sqlite"), [(2**63 + 1, float(2**63)), (1.0, 1), (-0.0, 0)])
def test_a_number_that_sqlite_changes_comes_back(sent, from_sqlite):
    assert repr(join(from_sqlite, split(sent, Traits()).copy)[0]) == repr(sent)


@pytest.mark.parametrize("kind", [Payment, Payment | dict[str, int]])
def test_mapped_results_keep_their_own_copies_around_a_skipped_instance(kind):
    sent = [Payment(0.0), None, Payment(2.5), Refund(0.0), Payment(-0.0), Payment(0.0)]
    got = []

    def send(index: int) -> kind:
        if sent[index] is None:
            raise Skip
        return sent[index]

    def take_one(payment: kind) -> None:
        got.append(payment)

    def take_all(payments: list[kind] | None) -> None:
        got.extend(payments)

    sender = TaskDef("send", send).inputs(each(list(range(6))))
    one = TaskDef("one", take_one).config("trigger_rule", "none_failed").inputs(each(sender.result))
    every = TaskDef("all", take_all).config("trigger_rule", "none_failed").inputs(sender)
    run(dag_of(sender, one, every))
    assert fingerprint(got) == fingerprint([payment for payment in sent if payment] * 2)


def test_items_keep_their_class_through_the_task_that_each_adds():
    got = arrives(Payment, Refund(-0.0), wire=lambda one: each(gather([one, Refund(6.02e23)])))
    assert fingerprint(got) == fingerprint([Refund(-0.0), Refund(6.02e23)])


def test_a_tuple_can_be_mapped_over_whatever_declares_it():
    assert arrives(Any, (1, 2), int, each) == [1, 2]


def test_state_and_xcoms_are_read_as_the_type_asked_for_or_as_json():
    def task(client: Client) -> None:
        state, day = client.task_state, date(2026, 1, 2)
        state.set("day", day)
        assert (state.get("day"), state.get("day", object)) == ("2026-01-02", day)
        state.set("payments", [Payment(1.0), Refund(2.0)])
        assert state.get("payments", list[Payment]) == [Payment(1.0), Refund(2.0)]
        assert state.get("payments")[1] == {"amount": 2.0, "by": "card"}
        client.set_xcom("k", {"day": day})
        assert client.get_xcom("k", type=dict[str, Any]) == {"day": day}
        assert client.get_xcom("k") == {"day": "2026-01-02"}
        client.set_xcom("k", {"day": "2026-01-02"})
        assert client.get_xcom("k", type=dict[str, Any]) == {"day": "2026-01-02"}

    assert run(dag_of(TaskDef("task", task)))["task"].error is None


@dataclass
class Settings:
    ranking: dict[str, int] = field(default_factory=dict)
    mole: float = 0.0
    payment: Payment | None = None


def _reader(got):
    def read(settings: Settings) -> None:
        got.append(settings)

    dag = DagDef("other").config("params", Settings)
    return dag.add_task(TaskDef("read", read).inputs(dag.params))


def test_a_triggered_run_gets_its_conf_exactly():
    def start(client: Client) -> None:
        client.trigger_dag("other", {"ranking": RANKING, "mole": 6.02e23})

    got = []
    run(dag_of(TaskDef("start", start)), dags=[_reader(got)])
    assert fingerprint(got) == fingerprint([Settings(RANKING, 6.02e23)])


def test_a_param_that_plain_json_would_change_is_refused():
    with pytest.raises(DagError, match="this Refund would arrive as Payment"):
        run(_reader([]), params={"payment": Refund(1.0)})
