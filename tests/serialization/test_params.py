"""A params dataclass loads as the `Param`s that one would write for Airflow's trigger form."""

from dataclasses import dataclass, field, make_dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntFlag
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from airflow.exceptions import ParamValidationError
from airflow.sdk import DAG, Param
from msgspec import Meta

from dagwire import DagError
from tests.serialization.compare import Step, assert_same, load, ours


class Mode(Enum):
    QUICK = "quick"
    FULL = "full"


class Access(IntFlag):
    READ = 1
    WRITE = 2


@dataclass
class Folder:
    path: Path = Path("/data")
    inside: "list[Folder]" = field(default_factory=list)


@dataclass
class Sales:
    region: str
    mode: Mode = Mode.QUICK
    limit: Annotated[int, Meta(ge=1)] = 10
    day: date | None = None
    ids: list[int] = field(default_factory=list)


MODES = {"type": "string", "enum": ["quick", "full"]}
FOLDER = {
    "type": "object",
    "properties": {
        "path": {"type": "string"},
        "inside": {"type": "array", "items": {"type": "object"}},
    },
    "required": [],
}
FIELDS = [
    (str, "{{ ds }}", Param("{{ ds }}", type="string")),
    (int, 3, Param(3, type="integer")),
    (float, 0.5, Param(0.5, type="number")),
    (bool, False, Param(False, type="boolean")),
    (str | None, None, Param(None, type=["string", "null"])),
    (int | str, "a", Param("a", type=["integer", "string"])),
    (str | date, "soon", Param("soon")),
    (Mode, Mode.FULL, Param("full", **MODES)),
    (Mode | None, None, Param(None, type=["string", "null"], enum=["quick", "full", None])),
    (Access, Access.READ | Access.WRITE, Param(3, type="integer")),
    (
        Annotated[Decimal, Meta(examples=[Decimal(1)])],
        Decimal(2),
        Param("2", type="string", examples=["1"]),
    ),
    (Literal[1, 2], 2, Param(2, type="integer", enum=[1, 2])),
    (date, date(2026, 1, 2), Param("2026-01-02", type="string", format="date")),
    (
        datetime,
        datetime(2026, 1, 2, tzinfo=UTC),
        Param("2026-01-02T00:00:00Z", type="string", format="date-time"),
    ),
    (datetime, datetime(2026, 1, 2), Param("2026-01-02T00:00:00", type="string")),
    (timedelta, timedelta(seconds=90), Param("PT90S", type="string", format="duration")),
    (Decimal, Decimal("1.10"), Param("1.10", type="string")),
    (UUID, UUID(int=1), Param(str(UUID(int=1)), type="string", format="uuid")),
    (Path, Path("/a"), Param("/a", type="string")),
    (set[str], {"b", "a"}, Param(["a", "b"], type="array", items={"type": "string"})),
    (list[Mode], [], Param([], type="array", items=MODES, examples=MODES["enum"])),
    (list[Any], [{"a": 1}], Param([{"a": 1}], type="array", items={})),
    (
        dict[int, str],
        {1: "a"},
        Param({"1": "a"}, type="object", additionalProperties={"type": "string"}),
    ),
    (Folder, Folder(), Param({"path": "/data", "inside": []}, **FOLDER)),
    (Any, {"__type": "dag"}, Param({"__type": "dag"})),
    (
        Annotated[int, Meta(ge=1, lt=9, title="Rows", description="How many.")],
        2,
        Param(2, "How many.", type="integer", minimum=1, exclusiveMaximum=9, title="Rows"),
    ),
]


def with_one_field(annotation, default):
    return make_dataclass("One", [("value", annotation, field(default_factory=lambda: default))])


def stock_dag(params, **options) -> DAG:
    with DAG("oracle", params=params, **options) as dag:
        Step(task_id="number")
    return dag


@pytest.mark.parametrize(
    ("annotation", "default", "param"), FIELDS, ids=[str(f[0]) for f in FIELDS]
)
def test_field(annotation, default, param):
    dag = ours(params=with_one_field(annotation, default))
    assert_same(dag, stock_dag({"value": param}))
    assert load(dag).params.validate() == {"value": param.value}


def test_a_default_that_mixes_objects_with_other_items_arrives_untagged():
    mixed = [1, {"a": {"b": 2}}, [{"c": 3}]]
    assert load(ours(params=with_one_field(list[Any], mixed))).params["value"] == mixed


def test_fields_keep_their_order_and_one_with_no_default_is_required():
    params = {
        "region": Param(type="string"),
        "mode": Param("quick", **MODES),
        "limit": Param(10, type="integer", minimum=1),
        "day": Param(None, type=["string", "null"], format="date"),
        "ids": Param([], type="array", items={"type": "integer"}),
    }
    assert_same(ours(params=Sales), stock_dag(params))


def test_an_instance_gives_the_defaults():
    loaded = load(ours(params=Sales("uk", limit=3), schedule="@daily"))
    assert loaded.params.validate() == {
        "region": "uk",
        "mode": "quick",
        "limit": 3,
        "day": None,
        "ids": [],
    }


@pytest.mark.parametrize(
    "conf",
    [{}, {"region": 1}]
    + [
        {"region": "uk"} | bad
        for bad in ({"mode": "x"}, {"limit": 0}, {"day": "x"}, {"ids": ["1"]})
    ],
    ids=str,
)
def test_airflow_refuses_a_bad_value_at_the_trigger(conf):
    with pytest.raises(ParamValidationError):
        load(ours(params=Sales)).params.deep_merge(conf).validate()


def test_a_required_param_cannot_have_a_schedule():
    with pytest.raises(ValueError, match="required params"):
        stock_dag({"region": Param(type="string")}, schedule="@daily")
    with pytest.raises(DagError, match="region"):
        load(ours(params=Sales, schedule="@daily"))
