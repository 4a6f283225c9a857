import enum
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import msgspec
import numpy as np
import pandas as pd
import pendulum
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagwire import Connection, ValueMismatchError, register_codec
from dagwire._values import form
from dagwire._values.codec import UnsupportedTypeError, codec_for, to_json

T = TypeVar("T")
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


class Colour(enum.Enum):
    RED = "red"


@dataclass(frozen=True)
class Line:
    sku: str
    price: float


@dataclass
class Tree:
    name: str
    children: "list[Tree]" = field(default_factory=list)


@dataclass
class Box(Generic[T]):
    item: T


@attrs.define
class Parcel:
    lines: list[Line]
    sent: date | None = None


class Cat(msgspec.Struct, tag=True, rename="camel"):
    lives_left: int


class Dog(msgspec.Struct, tag=True):
    name: str


class Row(msgspec.Struct, array_like=True, tag="row"):
    cells: tuple[int, ...]


class Inner(pydantic.BaseModel):
    when: datetime
    score: float = 0.0
    anything: Any = None


class Outer(pydantic.BaseModel):
    inner_items: list[Inner] = pydantic.Field(alias="innerItems")
    tags: set[str] = set()


class Written(pydantic.BaseModel):
    row_count: int = pydantic.Field(default=0, serialization_alias="rowCount")


class Read(pydantic.BaseModel):
    page_size: int = pydantic.Field(default=0, validation_alias="pageSize")
    pages: dict[str, list[Written]] = {}


class Pages(pydantic.RootModel[list[Mapping[str, dict[str, Box[Written]]]]]):
    pass


@dataclass
class Scaled:
    cents: int

    def __post_init__(self):
        self.cents *= 100


class Login(pydantic.BaseModel):
    password: pydantic.SecretStr


class Summary(TypedDict):
    rows: int
    day: NotRequired[date]


class Point(NamedTuple):
    x: int
    when: date


class Opaque:
    pass


NOON = datetime(2026, 3, 1, 12)
OUTER = Outer(innerItems=[Inner(when=NOON)], tags={"b", "a"})


def across(kind, value):
    return codec_for(kind).decode(json.loads(json.dumps(codec_for(kind).encode(value))))


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (list[Line], [Line("a", 1.5)]),
        (Tree, Tree("a", [Tree("b", [Tree("c")])])),
        (Box[date], Box(date(2026, 1, 2))),
        (Parcel, Parcel([Line("a", 2.0)], date(2026, 1, 2))),
        (list[Cat | Dog | None], [Cat(9), Dog("Rex"), None]),
        (Row, Row((1, 2))),
        (Outer, OUTER),
        (dict[int, Box[list[Scaled]]], {1: Box([Scaled(1)])}),
        (Pages, Pages([{"a": {"b": Box(Written(row_count=3))}}])),
        (Read, Read(pageSize=5, pages={"rowCount": [Written(row_count=3)]})),
        (Inner, Inner(when=NOON, anything=np.int64(3))),
        (Box[list[Outer]], Box([OUTER])),
        (Summary, {"rows": 1, "day": date(2026, 1, 2)}),
        (Point, Point(1, date(2026, 1, 2))),
        (dict[Colour, Literal["a", 1]], {Colour.RED: 1}),
        (dict[int, str], {1: "a"}),
        (dict[date, Decimal], {date(2026, 1, 2): Decimal("1.10")}),
        (datetime, NOON),
        (timedelta, timedelta(days=-1, microseconds=3)),
        (UUID, UUID(int=7)),
        (Path | None, Path("a/b.json")),
        (bytes, b"\x00\xff"),
        (set[Line], {Line("a", 1.0), Line("b", 2.0)}),
        (frozenset[int], frozenset({2, 1})),
        (tuple[int, str], (1, "a")),
        (list[int | bool | str | float], [1, True, "1", 1.0]),
        (int, 2**63 - 1),
    ],
)
def test_a_supported_value_comes_back_equal_and_of_the_same_types(kind, value):
    back = across(kind, value)
    assert back == value
    assert type(back) is type(value)
    if isinstance(value, list):
        assert list(map(type, back)) == list(map(type, value))


def test_a_result_is_json_that_any_language_can_read():
    assert to_json(OUTER, Outer) == {
        "innerItems": [{"when": "2026-03-01T12:00:00", "score": 0.0, "anything": None}],
        "tags": ["a", "b"],
    }
    assert codec_for(Cat).encode(Cat(1)) == {"type": "Cat", "livesLeft": 1}


def test_a_value_with_no_declared_type_is_plain_json_to_other_readers():
    assert to_json({"line": Line("a", 1.0), 1: (NOON, Colour.RED, Path("x"))}) == {
        "line": {"sku": "a", "price": 1.0},
        "1": ["2026-03-01T12:00:00", "red", "x"],
    }


def test_a_decoded_value_shares_nothing_with_what_is_stored():
    stored = {"a": [1]}
    codec_for(dict[str, Any]).decode(stored)["a"].append(2)
    assert stored == {"a": [1]}


def test_dicts_keep_their_order_and_sets_get_one():
    assert list(codec_for(dict[str, int]).encode({"b": 1, "a": 2})) == ["b", "a"]
    assert codec_for(set[str]).encode(set("hello")) == ["e", "h", "l", "o"]


def test_a_naive_datetime_does_not_move_with_the_time_zone(monkeypatch):
    plain = codec_for(datetime).encode(NOON)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        back = codec_for(datetime).decode(plain)
    time.tzset()
    assert (back, back.tzinfo) == (NOON, None)


def test_an_aware_datetime_keeps_its_instant_and_offset():
    chicago = NOON.replace(tzinfo=ZoneInfo("America/Chicago"))
    assert across(datetime, chicago).utcoffset() == timedelta(hours=-6)
    local_mean_time = datetime(1880, 1, 1, tzinfo=ZoneInfo("America/Chicago"))
    assert across(datetime, local_mean_time) == local_mean_time


@pytest.mark.parametrize(
    ("kind", "value", "back"),
    [
        (datetime, pendulum.datetime(2026, 3, 1, 12), NOON.replace(tzinfo=UTC)),
        (datetime, pd.Timestamp(NOON), NOON),
        (datetime, np.datetime64("2026-03-01T12:00:00.000000000"), NOON),
        (timedelta, pendulum.duration(hours=1), timedelta(hours=1)),
        (date, pendulum.date(2026, 3, 1), date(2026, 3, 1)),
        (int, np.int64(3), 3),
        (float, np.float32(0.5), 0.5),
        (bool, np.True_, True),
        (Any, np.int64(3), 3),
        (float, 3, 3.0),
    ],
)
def test_other_libraries_scalars_are_converted_on_the_way_out(kind, value, back):
    assert (across(kind, value), type(across(kind, value))) == (back, type(back))


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (int, "1", "expected int, got str"),
        (str, Decimal(1), "expected str, got Decimal"),
        (Line, {"sku": "a", "price": 1.0}, "expected Line, got dict"),
        (list[int], (n for n in ()), "expected list, got generator"),
        (list[Line], [Line("a", 1.0), Line("b", float("nan"))], "NaN .* at `$[1].price`"),
        (dict[str, Any], {"a": [float("inf")]}, "infinity .* at `$['a'][0]`"),
        (Decimal, Decimal("NaN"), "NaN"),
        (int | float, 2**64, "beyond 64 bits"),
        (Inner, Inner(when=NOON, anything=float("nan")), "NaN .* at `$['anything']`"),
        (Login, Login(password="hunter2"), "a secret cannot cross"),
        (Summary, {"day": date.min}, "needs the key 'rows'"),
        (tuple[int, int], (1,), "expected 2 items"),
        (Literal[1], True, "expected one of 1"),
        (Annotated[int, msgspec.Meta(gt=0)], 0, ">= 1"),
        (datetime, pd.NaT, "expected datetime"),
        (date | None, pd.NaT, "expected date"),
        (Any, np.datetime64("NaT", "s"), "NaT"),
        (Any, Opaque(), "Opaque has no JSON form"),
        (Any, {1: "a", "1": "b"}, "two keys"),
        (str, "\ud800", "surrogate"),
        (type(None), 0, "expected None"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_with_its_path(kind, value, message):
    with pytest.raises(ValueMismatchError, match=re.escape(message).replace(r"\.\*", ".*")):
        codec_for(kind).encode(value)


def test_a_value_that_contains_itself_is_refused():
    tree = Tree("a")
    tree.children.append(tree)
    with pytest.raises(ValueMismatchError, match="nested over 100"):
        codec_for(Tree).encode(tree)


def test_a_value_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(form, "MAX_VALUE_BYTES", 2**20)
    with pytest.raises(ValueMismatchError, match="over the limit of 1 MiB"):
        codec_for(str).encode("x" * 2**21)


@pytest.mark.parametrize(
    "kind",
    [
        Opaque,
        list[Box[Opaque]],
        Line | Opaque,
        dict[tuple[int, int], str],
        Callable[[], int],
        Iterator[int],
        complex,
        list[Connection],
    ],
)
def test_any_other_annotation_is_refused(kind):
    with pytest.raises(UnsupportedTypeError):
        codec_for(kind)


def test_a_registered_codec_works_at_any_depth():
    class Money:
        def __init__(self, cents):
            self.cents = cents

    register_codec(Money, lambda money: money.cents, Money)
    assert across(dict[str, list[Money]], {"a": [Money(5)]})["a"][0].cents == 5
    assert across(Any, [Money(5)])[0].cents == 5
    assert to_json([Money(5)]) == [5]
    with pytest.raises(TypeError, match="already has a JSON form"):
        register_codec(Line, str, str)


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (str, "007", "007"),
        (int, "7", 7),
        (bool, "True", True),
        (date, "2026-01-02", date(2026, 1, 2)),
        (Colour, "red", Colour.RED),
        (list[int], "[1, 2]", [1, 2]),
        (int | None, "null", None),
    ],
)
def test_text_is_read_by_the_declared_type(kind, text, value):
    assert codec_for(kind).from_text(text) == value


def test_a_number_in_text_is_never_taken_for_a_moment():
    with pytest.raises(ValueMismatchError):
        codec_for(datetime).from_text("20200101")


plain_json = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
KINDS = [Tree, Parcel, Outer, Cat | Dog, Summary, Point, Mapping[int, Path], Sequence[bytes], Row]


@quick
@given(plain_json)
def test_plain_json_crosses_unchanged(value):
    assert across(Any, value) == value


@quick
@given(st.sampled_from(KINDS), plain_json)
def test_any_payload_is_either_read_faithfully_or_refused(kind, payload):
    try:
        value = codec_for(kind).decode(payload)
    except ValueMismatchError as error:
        assert str(error)
    else:
        assert across(kind, value) == value
