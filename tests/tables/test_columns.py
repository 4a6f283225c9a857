"""`Columns`: checked when the Dag is built, when a frame is sent, and when it is read."""

import re
from dataclasses import dataclass, make_dataclass
from datetime import date, datetime
from typing import Annotated, Any, TypedDict

import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest

from dagwire import Columns, DagDef, DagError, ValueMismatchError, each, testing
from tests.fusing.building import task
from tests.tables.helpers import arrives, edge

DATA = {"id": [1, 2], "amount": [1.5, None], "region": ["n", "s"], "tags": [["a"], []]}
MAKERS = {
    pd.DataFrame: pd.DataFrame,
    pl.DataFrame: pl.DataFrame,
    pl.LazyFrame: pl.LazyFrame,
    pa.Table: pa.table,
}
every_table = pytest.mark.parametrize("cls", MAKERS, ids=lambda cls: f"{cls.__module__[:6]}")


def having(cls=pl.DataFrame, /, **fields):
    return Annotated[cls, Columns(make_dataclass("Row", fields.items()))]


ORDERS = having(id=int, amount=float | None, region=str, tags=list[str])


def names_of(table):
    if isinstance(table, pl.LazyFrame):
        return table.collect_schema().names()
    return table.column_names if isinstance(table, pa.Table) else list(table.columns)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (having(amont=float), "take() needs the column 'amont' in 'table', but send() returns"),
        (having(amont=float), "did you mean 'amount'"),
        (
            having(region=int),
            "'region' as int in 'table', but send() returns Columns(Row), where it is str",
        ),
        (having(amount=float), "where it is float | None"),
        (having(tags=list[int]), "where it is list[str]"),
        (having(id=bool) | None, "the column 'id' as bool"),
        (having(pl.DataFrame | None, id=str), "the column 'id' as str"),
        (having(id=complex), "the column Row.id cannot be complex"),
        (having(list, id=int), "Columns() cannot describe list"),
        (Annotated[pl.DataFrame, Columns(int)], "one field for each column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_column_is_a_build_error(wanted, message):
    with pytest.raises(DagError, match=re.escape(message)):
        testing.run(edge(None, ORDERS, wanted))


@dataclass
class Split:
    train: ORDERS


class Named(TypedDict):
    train: ORDERS


def test_columns_are_checked_through_parts_lists_and_mapping():
    def split() -> Split: ...
    def named() -> Named: ...
    def many() -> list[ORDERS]: ...
    def one(table: having(nope=int)) -> None: ...
    def together(tables: list[having(nope=int)]) -> None: ...

    dag = DagDef("d")
    task(dag, one, task(dag, split).result.get(lambda s: s.train), id="field")
    task(dag, one, task(dag, named).result.get(lambda s: s["train"]), id="key")
    task(dag, one, each(tables := task(dag, many)), id="mapped")
    task(dag, together, tables)
    with pytest.raises(DagError) as raised:
        testing.run(dag)
    senders = [re.search(r"'nope'.* but (\w+)", p.message)[1] for p in raised.value.problems]
    assert sorted(senders) == ["many", "many", "named", "split"]


@every_table
def test_the_receiver_gets_only_its_columns_in_its_order(cls):
    sent_as = having(cls, id=int, region=str)
    got = arrives(MAKERS[cls](DATA), sent_as, having(cls, region=Any, id=float))
    assert (type(got), names_of(got)) == (cls, ["region", "id"])
    assert names_of(arrives(MAKERS[cls](DATA), sent_as, cls)) == list(DATA)


def test_a_pandas_index_comes_with_the_columns():
    frame = pd.DataFrame(DATA).set_index("region")
    got = arrives(frame, pd.DataFrame, having(pd.DataFrame, amount=float | None))
    pd.testing.assert_frame_equal(got, frame[["amount"]])


@every_table
@pytest.mark.parametrize("side", ["send", "take"])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"regoin": str}, "no column 'regoin'; did you mean 'region'"),
        ({"id": str}, "the column 'id' is .nt64, not str"),
        ({"amount": float}, "the column 'amount' has 1 null;"),
    ],
)
def test_the_real_frame_is_checked_where_columns_are_declared(cls, side, fields, message):
    types = (having(cls, **fields), cls) if side == "send" else (cls, having(cls, **fields))
    with pytest.raises(ValueMismatchError, match=f"task '{side}' .*{message}"):
        arrives(MAKERS[cls](DATA), *types)


def test_a_datetime_column_is_not_a_date_column():
    with pytest.raises(ValueMismatchError, match="not date"):
        arrives(pl.DataFrame({"day": [datetime(2026, 1, 1)]}), having(day=date))


def test_columns_on_a_models_field_are_checked():
    class Report(pydantic.BaseModel, arbitrary_types_allowed=True):
        table: having(nope=int)

    with pytest.raises(ValueMismatchError, match=r"no column 'nope'.*\$\.table"):
        arrives(Report(table=pl.DataFrame(DATA)))


def test_one_frame_in_two_places_is_checked_for_both():
    frame = pl.DataFrame(DATA)
    with pytest.raises(ValueMismatchError, match=r"no column 'nope'.*\$\[1\]"):
        arrives((frame, frame), tuple[ORDERS, having(nope=int)])
