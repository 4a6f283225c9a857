"""A value arrives as it was sent, or its sender fails with the path."""

import abc
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, NewType, TypedDict, TypeVar

import attrs
import msgspec
import numpy as np
import pandas as pd
import pydantic
import pytest

from dagwire import ValueMismatchError, register_codec
from dagwire._values.codec import codec_for
from tests.values.drawing import fingerprint
from tests.values.sending import arrives

T = TypeVar("T")
MORNING = datetime(2020, 1, 1, 5)
validations = []


@dataclass
class Payment:
    amount: int


@dataclass
class Refund(Payment):
    reason: str


class Rule(abc.ABC):
    @abc.abstractmethod
    def blocks(self): ...


@dataclass
class Always(Rule):
    def blocks(self):
        return True


@dataclass(frozen=True)
class Money:
    cents: int

    def __post_init__(self):
        validations.append(self)
        object.__setattr__(self, "cents", self.cents * 100)


class Price(msgspec.Struct):
    money: Money
    count: int

    def __post_init__(self):
        validations.append(self)
        self.count *= 2


class Invoice(pydantic.BaseModel):
    price: Money
    cents: int
    note: str | None = None

    @pydantic.field_validator("cents")
    @classmethod
    def scale(cls, cents):
        validations.append(cents)
        return cents * 100


class Page(pydantic.BaseModel, Generic[T]):
    item: T


class Link(pydantic.BaseModel, extra="allow"):
    url: pydantic.HttpUrl
    token: str = pydantic.Field("", exclude=True)
    _visits: int = pydantic.PrivateAttr(0)


@dataclass
class Matcher:
    text: str
    count: int = field(init=False, default=0)

    def __post_init__(self):
        self.text += "$"
        self.lock, self._secret = threading.Lock(), "hunter2"


@attrs.frozen(cache_hash=True)
class Sku:
    code: str = attrs.field(converter=lambda code: f"sku-{code}")


class Row(TypedDict):
    id: int


class Headers(dict):
    pass


@dataclass
class Flat:
    name: str
    share: float
    count: int


@pytest.mark.parametrize(
    ("annotation", "value", "to"),
    [
        (list[Payment], [Payment(100), Refund(30, "broken")], None),
        (Rule, Always(), None),
        (Always, Always(), Rule),
        (list[Refund], [Refund(1, "a")], Sequence[Payment]),
        (Refund, Refund(1, "a"), Payment | Money),
        (Refund, Refund(1, "a"), object),
        (tuple[int, ...], (1, 2), Sequence[int]),
        (dict[str, Decimal], {"a": Decimal("1.10")}, dict[str, Any]),
        (date, date(2026, 1, 2), str | date),
        (Page[int], Page[int](item=1), Page[Any]),
        (Row, {"other": MORNING, "id": 1}, None),
        (dict[str, int], Headers(b=1, a=2), None),
        (set[Sku], {Sku("1")}, None),
        (list[Flat], [Flat("a", n / 2, n) for n in range(40)], None),
    ],
)
def test_a_value_arrives_with_its_own_class(annotation, value, to):
    assert fingerprint(arrives(annotation, value, to)) == fingerprint(value)


@pytest.mark.parametrize(
    ("annotation", "value", "to", "widened"),
    [
        (NewType("Stamp", datetime), MORNING, date, MORNING.date()),
        (NewType("Flag", bool), True, int, 1),
        (
            tuple[datetime, datetime],
            (MORNING,) * 2,
            tuple[date, datetime],
            (MORNING.date(), MORNING),
        ),
        (list[Any], [{"amount": 1}], list[Payment], [Payment(1)]),
    ],
)
def test_a_parameter_may_ask_for_a_wider_type(annotation, value, to, widened):
    assert fingerprint(arrives(annotation, value, to)) == fingerprint(widened)


def test_no_validator_runs_again_on_an_edge_or_through_get():
    price, invoice = Price(Money(5), 1), Invoice(price=Money(5), cents=5)
    validations.clear()
    assert arrives(tuple[Price, Invoice], (price, invoice)) == (price, invoice)
    assert arrives(Invoice, invoice, Money, lambda it: it.get(lambda i: i.price)).cents == 500
    assert arrives(Invoice, invoice).model_fields_set == {"price", "cents"}
    assert validations == []


def test_json_from_outside_is_validated():
    assert codec_for(Invoice).decode({"price": {"cents": 1}, "cents": 5}).cents == 500
    forged = '{"price": {"cents": 1}, "cents": 5, "__dagwire__": {"built": "Invoice"}}'
    assert codec_for(Invoice).from_text(forged).cents == 500


def test_json_from_outside_that_fits_two_members_of_a_union_is_refused():
    with pytest.raises(ValueMismatchError, match="fits both"):
        codec_for(Payment | Refund).decode({"amount": 1, "reason": "a"})


def test_what_post_init_can_make_again_is_not_stored():
    sent = Matcher("a")
    got = arrives(Matcher, sent)
    assert (got.text, got._secret, type(got.lock)) == ("a$", "hunter2", type(sent.lock))
    assert "hunter2" not in str(codec_for(Matcher).encode(sent))


def test_a_model_keeps_its_extras_and_private_attributes():
    sent = Link(url="https://example.com/a", seen=MORNING)
    sent._visits = 3
    got = arrives(Link, sent)
    assert (got.url, got.seen, got._visits, got.token) == (sent.url, MORNING, 3, "")


def test_a_field_that_a_model_excludes_is_neither_stored_nor_lost():
    with pytest.raises(ValueMismatchError, match=r"exclude=True.* at `\$.token`") as caught:
        arrives(Link, Link(url="https://example.com/a", token="hunter2"))
    assert "hunter2" not in str(caught.value)


def _with_handle():
    payment = Payment(1)
    payment.handle = threading.Lock()
    return payment


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (list[date], [MORNING], "would lose its time; call .date() on it at `$[0]`"),
        (list[datetime], [pd.Timestamp(1)], "nanoseconds would be lost"),
        (list[float], [2**53 + 1], "too many digits for a float at `$[0]`"),
        (list[Payment], [_with_handle()], "lock has no JSON form at `$[0].handle`"),
        (dict[str, list[str]], {"a": ["", "\ud800"]}, "cannot be stored at `$['a'][1]`"),
        (dict[str, Any], {"__dagwire__": {}}, "is reserved"),
        (list[Flat], [Flat("a", 1.0, 1)] * 40 + [Flat("a", float("nan"), 1)], "`$[40].share`"),
        (list[str], ["z" * 2**20] * 100_000, "over the limit of 256 MiB"),
        (list[Flat], [Flat("z" * 2**20, 1.0, 1)] * 100_000, "over the limit of 256 MiB"),
        (Page[list[str]], Page(item=["z" * 2**20] * 100_000), "over the limit of 256 MiB"),
    ],
    ids=range(10),
)
def test_a_value_that_would_change_fails_its_sender(annotation, value, message):
    with pytest.raises(ValueMismatchError, match=f"task 'send' returned .*{re.escape(message)}"):
        arrives(annotation, value)


def test_a_registered_codec_must_give_the_value_back():
    class Length:
        def __init__(self, metres):
            self.metres = metres

    register_codec(Length, lambda length: round(length.metres), Length)
    assert arrives(Length, Length(2)).metres == 2
    with pytest.raises(ValueMismatchError, match=re.escape("`$[0].metres`")):
        arrives(list[Length], [Length(2.5)])


def test_an_array_with_a_codec_is_compared_item_by_item():
    class Vector(np.ndarray):
        pass

    register_codec(Vector, np.ndarray.tolist, lambda items: np.array(items).view(Vector))
    assert arrives(Vector, np.array([1.0, 2.0]).view(Vector)).tolist() == [1.0, 2.0]


class Total(pydantic.BaseModel):
    amount: Decimal


def test_a_decimal_in_json_text_keeps_its_digits():
    long = "12345678901234567.89"
    amounts = codec_for(list[Decimal]).from_text(f"[1.10, {long}]")
    assert list(map(str, amounts)) == ["1.10", long]
    assert codec_for(Total).from_text(f'{{"amount": {long}}}').amount == Decimal(long)
    assert fingerprint(codec_for(list[Any]).from_text("[1.10]")) == fingerprint([1.1])


def test_constraints_hold_inside_a_union_and_on_a_list():
    short = Annotated[list[int], msgspec.Meta(max_length=1)]
    with pytest.raises(ValueMismatchError, match="length <= 1"):
        arrives(short | None, [1, 2])
