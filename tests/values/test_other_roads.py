"""What an edge keeps, a param's default, a literal and a state store keep too.

Where only plain JSON can go, the sender fails instead.
"""

from collections import Counter, deque
from dataclasses import dataclass, field, make_dataclass
from datetime import UTC, date, datetime
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any
from zoneinfo import ZoneInfo

import pydantic
import pytest

from dagwire import Asset, Client, Context, DagDef, DagError, TaskDef, ValueMismatchError, variable
from dagwire._execution.conf import conf_to_store, params_from
from dagwire._execution.triggering import id_and_conf
from dagwire._planner.dag import plan_dag
from dagwire._values.airflow_serde import unwrap, wrap
from dagwire._values.codec import codec_for
from dagwire._values.jsonb import through_jsonb
from dagwire.testing import World, run
from tests.values.sending import arrives

ORDERS = Asset("orders")
IN_PARIS = datetime(2026, 3, 28, 12, tzinfo=ZoneInfo("Europe/Paris"))


class Patch(pydantic.BaseModel):
    name: str = "none"
    limit: int = 10


class Cents(pydantic.BaseModel):
    amount: int

    @pydantic.field_validator("amount")
    @classmethod
    def scale(cls, amount):
        return amount * 100


class Sku(str):
    def __repr__(self):
        return f"Sku({str(self)!r})"


@dataclass
class Payment:
    amount: int


@dataclass
class Refund(Payment):
    pass


FITS_JSON = [(Patch, Patch(name="a")), (list[Patch], [Patch(limit=10)])]
NEEDS_NOTES = [
    (datetime, IN_PARIS),
    (dict[str, Any], {"zone": (1, 2), "day": date(2026, 1, 2), "by_id": {1: "a"}}),
    (dict[str, int], Counter(b=2, a=1)),
    (list[str], [Sku("a")]),
]
WOULD_BE_UNEQUAL = [(Payment, Refund(5)), (Cents, Cents(amount=5))]


def described(value):
    """Text that also shows which fields of a model are set."""
    items = value if isinstance(value, list) else [value]
    return repr([(item, sorted(getattr(item, "model_fields_set", ()))) for item in items])


def taker(kind, received):
    def take(it):
        received.append(it)

    take.__annotations__ = {"it": kind, "return": None}
    return TaskDef("take", take)


def params_with(kind, default):
    return make_dataclass("Settings", [("it", kind, field(default_factory=lambda: default))])


def dag_with_default(kind, default, received):
    dag = DagDef("d").config("params", params_with(kind, default))
    return dag.add_task(taker(kind, received).inputs(dag.params.get(lambda p: p.it)))


@pytest.mark.parametrize(("kind", "value"), FITS_JSON + NEEDS_NOTES, ids=str)
def test_a_default_arrives_as_it_was_written_even_if_the_form_sends_it_back(kind, value):
    received = []
    dag = dag_with_default(kind, value, received)
    run(dag)
    run(dag, params=dag.options["params"]())
    params = plan_dag(dag).params
    posted = params_from(params.defaults, through_jsonb(params.defaults), params.encoded_defaults)
    received.append(codec_for(kind).decode(posted["it"]))
    assert list(map(described, received)) == [described(value)] * 3


def test_a_field_that_a_person_gives_is_set_even_if_it_equals_the_default():
    received = []
    run(dag_with_default(Patch, Patch(), received), params={"it": {"name": "none", "limit": 10}})
    assert received[0].model_fields_set == {"name", "limit"}


@pytest.mark.parametrize(("kind", "value"), [*WOULD_BE_UNEQUAL, (list[str], ["a\0"])], ids=repr)
def test_a_default_that_airflow_cannot_show_is_refused(kind, value):
    with pytest.raises(DagError, match="the default of the param 'it'"):
        run(dag_with_default(kind, value, []))


@pytest.mark.parametrize(("kind", "value"), FITS_JSON + NEEDS_NOTES + WOULD_BE_UNEQUAL, ids=str)
def test_a_literal_and_a_state_value_arrive_as_they_were_written(kind, value):
    received = []

    def keep(client: Client) -> None:
        for store in (client.task_state, client.asset_state(ORDERS)):
            store.set("k", value)
            received.append(store.get("k", kind))

    dag = DagDef("d").add_task(TaskDef("keep", keep)).add_task(taker(kind, received).inputs(value))
    run(dag)
    run(DagDef("d").add_task(taker(kind, received).inputs(variable("v", kind, default=value))))
    assert list(map(described, received)) == [described(value)] * 4


def test_an_assets_state_stays_plain_for_stock_tasks_and_its_copy_goes_with_it():
    world, seen = World(), []

    def keep(client: Client) -> None:
        state = client.asset_state(ORDERS)
        state.set("k", [date(2026, 1, 2)])
        seen.append(world.state[ORDERS.name]["k"][0])
        state.set("k", ["2026-01-02"])
        seen.append(state.get("k", list[Any]))
        state.set("k", [date(2026, 1, 2)])
        state.delete("k")

    run(DagDef("d").add_task(TaskDef("keep", keep)), world=world)
    assert (seen, world.state[ORDERS.name]) == ([["2026-01-02"]] * 2, {})


def by_event(kind, value):
    extra = make_dataclass("Extra", [("it", kind)])
    asset, received = Asset[extra]("orders"), []

    def send(ctx: Context) -> None:
        ctx.emit(asset, extra(value))

    def take(ctx: Context) -> None:
        received.append(ctx.events_of(asset)[0].extra.it)

    sent = run(DagDef("a").add_task(TaskDef("send", send).config("outlets", [asset])))
    if sent["send"].error:
        raise sent["send"].error
    run(DagDef("b").add_task(TaskDef("take", take)), triggering_events=sent.asset_events)
    return received[0]


def by_trigger(kind, value, default=None):
    dag = dag_with_default(kind | None, default, [])
    twin = type("Twin", (), {"_dag": lambda: dag})
    conf = through_jsonb(conf_to_store(id_and_conf(twin, dag.options["params"](value))[1]))
    params = plan_dag(dag).params
    return codec_for(kind).decode(params_from(params.defaults, conf, params.encoded_defaults)["it"])


@pytest.mark.parametrize("send", [by_event, by_trigger])
def test_a_typed_event_or_trigger_arrives_as_it_was_sent_or_its_sender_fails(send):
    for kind, value in [*FITS_JSON, (datetime, IN_PARIS.astimezone(UTC))]:
        assert described(send(kind, value)) == described(value)
    for kind, value in NEEDS_NOTES + WOULD_BE_UNEQUAL:
        with pytest.raises(ValueMismatchError, match=r"would arrive.*only plain JSON"):
            send(kind, value)


def test_a_trigger_may_pass_on_any_default():
    for kind, value in NEEDS_NOTES:
        assert described(by_trigger(kind, value, default=value)) == described(value)


def test_a_datetime_keeps_its_zone_on_the_way_to_a_trigger_and_from_a_stock_task():
    from airflow.sdk.serde import deserialize, serialize

    assert deserialize(wrap({"at": IN_PARIS}))["at"].tzinfo.key == "Europe/Paris"
    assert codec_for(datetime).decode(unwrap(serialize(IN_PARIS))).tzinfo.key == "Europe/Paris"


def test_a_subclass_from_an_installed_package_never_becomes_its_base(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "team_types.py").write_text("class Sku(str): ...\nclass Basket(list): ...\n")
    monkeypatch.syspath_prepend(folder)
    team = import_module("team_types")
    arrived = arrives(dict[str, list[str]], {"a": team.Basket([team.Sku("x")])})["a"]
    assert (type(arrived), type(arrived[0])) == (team.Basket, team.Sku)
    with pytest.raises(ValueMismatchError, match="this Sku would arrive as a plain str"):
        arrives(str, team.Sku("x"))


class Loose(pydantic.BaseModel):
    it: Any


class Folder(PurePosixPath):
    pass


def test_a_subclass_is_not_taken_for_its_base_where_a_value_is_proved_by_reading_it_back():
    assert type(arrives(Loose, Loose(it=Sku("a"))).it) is Sku
    with pytest.raises(ValueMismatchError, match="this Folder would arrive as PurePosixPath"):
        arrives(PurePosixPath, Folder("a"))


def test_a_deque_does_not_lose_its_limit():
    with pytest.raises(ValueMismatchError, match="maxlen"):
        arrives(deque[int], deque([1], maxlen=2))
