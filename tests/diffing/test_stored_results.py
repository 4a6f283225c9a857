"""Which changes of a result's type are breaking."""

from tests.diffing.campaign import disagreements
from tests.diffing.projects import changes

DAG = """\
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple
import attrs, msgspec, pydantic
from typing_extensions import TypedDict
from dagwire import *
from {id}_ref import DemoRef

{types}

@Builder.Dag(id="{id}")
class Demo:
    @Builder.Task
    def extract(self, number: int = 0) -> {sent}: ...

    @Builder.Task
    def load(self, order: {read}) -> {read}: ...

    @wiring
    def wire(f: DemoRef) -> None:
        {wiring}
"""
RECORD = "@dataclass\nclass Order:\n    total: int"
WHOLE = "f.load(f.extract())"
BOX = "\n@dataclass\nclass Box:\n    orders: list[Order]"
MONEY = """
class Money: ...
register_codec(Money, lambda money: 1, lambda plain: Money())
@dataclass
class Order:
    money: Money"""


def with_currency(path, types=RECORD, sent="Order", read="Order", wiring=WHOLE, more=""):
    old = {"types": types + more, "sent": sent, "read": read, "wiring": wiring}
    return old, old | {"types": f"{types}\n    currency: str{more}"}, path


def retyped(path, old, new, wiring=WHOLE, types=""):
    sides = ({"types": types, "sent": s, "read": r, "wiring": wiring} for s, r in (old, new))
    return *sides, path


FIELD, ITEM = "`load.order.currency`", "`load.order[0].currency`"
FIELDS = ":\n    total: int"
REFUND = "\n@dataclass\nclass Refund(Order): ..."
FRAMES = (
    f"import numpy as np, polars as pl, pyarrow as pa\nfrom numpy.typing import NDArray\n{RECORD}"
)
TABLE = "Annotated[pl.DataFrame, Columns(Order)]"
PLAIN = with_currency(None)[0]
CASES = {
    "a_dataclass": with_currency(FIELD),
    "an_attrs_class": with_currency(FIELD, f"@attrs.define\nclass Order{FIELDS}"),
    "a_struct": with_currency(FIELD, f"class Order(msgspec.Struct){FIELDS}"),
    "a_model": with_currency(FIELD, f"class Order(pydantic.BaseModel){FIELDS}"),
    "a_named_tuple": with_currency(FIELD, f"class Order(NamedTuple){FIELDS}"),
    "a_typed_dict": with_currency(FIELD, f"class Order(TypedDict){FIELDS}"),
    "get": with_currency(
        "at result.currency", read="int", wiring="f.load(f.extract().get(lambda o: o.total))"
    ),
    "gathered": with_currency(ITEM, read="list[Order]", wiring="f.load(gather([f.extract()]))"),
    "items": with_currency(FIELD, sent="list[Order]", wiring="f.expand.load(each(f.extract()))"),
    "batches": with_currency(
        FIELD, sent="list[Order]", wiring="f.expand.load(each(f.extract(), batch=5))"
    ),
    "items_of_a_part": with_currency(
        "at result.orders[0].currency",
        sent="Box",
        more=BOX,
        wiring="f.expand.load(each(f.extract().get(lambda box: box.orders)))",
    ),
    "mapped": with_currency(
        ITEM, read="list[Order]", wiring="f.load(f.expand.extract(each([1, 2])))"
    ),
    "chained": with_currency(FIELD, wiring="f.expand.load(each(f.expand.extract(each([1]))))"),
    "per_item": with_currency(
        "`g.load.order.currency`",
        sent="list[Order]",
        wiring="for_each(f.group('g'), f.extract(), lambda g, order: g.load(order))",
    ),
    "loop": with_currency(
        "`g.load.order.currency`",
        wiring="repeat(f.group('g'), f.extract(), lambda g, o: g.load(o), max_iterations=2)",
    ),
    "fused": with_currency(
        "`g.load.order.currency`", wiring="f.group('g', fused=True).load(f.extract())"
    ),
    "column": with_currency(FIELD, FRAMES, TABLE, TABLE),
    "dtype": retyped(
        "of int64", ["NDArray[np.float32]"] * 2, ["NDArray[np.int64]"] * 2, types=FRAMES
    ),
    "safe_library": retyped(
        None, [TABLE] * 2, [TABLE.replace("pl.DataFrame", "pa.Table")] * 2, types=FRAMES
    ),
    "now_mapped": (
        PLAIN | {"sent": "list[int]", "read": "list[int]"},
        PLAIN
        | {"sent": "int", "read": "list[int]", "wiring": "f.load(f.expand.extract(each([1])))"},
        "it stored a single result",
    ),
    "subclass_gone": (PLAIN | {"types": RECORD + REFUND}, PLAIN, "cannot find that class"),
    "no_longer_none": retyped("returned None", ["int | None"] * 2, ["int"] * 2),
    "new_limit": retyped("`load.order`", ["int"] * 2, ["Annotated[int, msgspec.Meta(lt=99)]"] * 2),
    "any_read_otherwise": retyped("`load.order`", ["Any", "int"], ["Any", "str"]),
    "safe_default": (PLAIN, PLAIN | {"types": RECORD + "\n    currency: str = 'EUR'"}, None),
    "safe_widening": retyped(None, ["int"] * 2, ["float | None"] * 2),
    "safe_annotation": retyped(None, ["Any", "Order"], ["Order"] * 2, types=RECORD),
    "safe_key": retyped(
        None,
        ["dict[str, int]", "int"],
        ["dict[str, float]", "float"],
        "f.load(f.extract().get(lambda d: d['a']))",
    ),
    "safe_and_unknown": retyped(None, ["Order"] * 2, ["Order"] * 2, types=MONEY),
    "unknown": with_currency("check `load.order` yourself", MONEY),
}


def listed(found):
    return "\n".join(map(str, found))


def test_an_unreadable_result_is_found_through_every_kind_of_edge(cli):
    for id, (old, new, _) in CASES.items():
        cli.write(f"old/{id}.py", DAG.format(id=id, **old))
        cli.write(f"new/{id}.py", DAG.format(id=id, **new))
    found = changes(cli, "old", "new")
    assert {dag for dag, *_ in found} == {id for id, case in CASES.items() if case[2]}, listed(
        found
    )
    for id, (_, _, path) in CASES.items():
        said = {breaks for dag, _, text, breaks in found if dag == id and path in text}
        assert said == ({id != "unknown"} if path else set()), listed(found)


def test_random_changes_are_breaking_exactly_when_a_stored_value_fails_to_load(tmp_path):
    wrong, breaking = disagreements(range(60), tmp_path)
    assert wrong == []
    assert 15 < breaking < 45
