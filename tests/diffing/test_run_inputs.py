"""A run keeps its conf and its events, so the new version of its Dag has to read them."""

from tests.diffing.projects import between

HEAD = """\
from dataclasses import dataclass, make_dataclass
from datetime import date
from typing import Annotated, Literal
from msgspec import Meta
from dagwire import *

def work() -> None: ...

def dag(id, outlets=(), **options):
    made = DagDef(id).add_task(TaskDef("work", work).config("outlets", list(outlets)))
    for name, value in options.items():
        made.config(name, value)
    return made
"""
# The old field, the new field, and where a run fails.
TYPED = {
    "narrowed": ('a: Literal["uk", "us"] = "uk"', 'a: Literal["uk"] = "uk"', ["params.a"]),
    "widened": ('a: Literal["uk"] = "uk"', 'a: str = "uk"', []),
    "bounded": ("a: int = 1", "a: Annotated[int, Meta(ge=0)] = 1", ["params.a"]),
    "no_default": ("a: int = 1", "a: int", ["params.a"]),
    "new_default": ("a: int = 1", "a: int = 2", []),
    "required": ("a: int", "a: int; b: date", ["params.b"]),
    "optional": ("a: int", "a: int; b: str = ''", []),
    "same_schema": ("a: tuple[int, int] = (1, 2)", "a: tuple[int, str] = (1, '')", ["params.a[1]"]),
}
CODE = 'type="string", pattern="^[A-Z]{3}$"'
STOCK = {
    "narrowed": ('"uk", enum=["uk", "us"]', '"uk", enum=["uk"]', ["params.a"]),
    "widened": ('1, type="integer"', '1, type=["number", "null"]', []),
    "bounded": ('1, type="integer", maximum=9', '1, type="integer", maximum=8', ["params.a"]),
    "no_default": ('1, type="integer"', 'type="integer"', ["params.a"]),
    "typed": ("1", '1, type="integer"', []),
    "free_items": (
        '[], type="array"',
        '[], type="array", items={"type": "string"}',
        ["params.a[0]"],
    ),
    # No value can be made for the first param of these two.
    "one_more": (CODE, f'{CODE}), "b": Param(type="integer"', ["params.b"]),
    "bad_schema": ('type="str"', 'type="str", title="A"', []),
    "items": (
        '[], type="array", items={"type": "number"}',
        '[], type="array", items={"type": "integer"}',
        ["params.a[0]"],
    ),
}


def failing_places(found, ids):
    places = {id: [] for id in ids}
    for id, _, text, breaking in found:
        if breaking:
            assert "will fail at" in text, text
            places[id].append(text.split("`")[1])
    return places


def test_params_break_when_an_old_conf_no_longer_fits(cli):
    def source(side):
        classes = "".join(f"@dataclass\nclass {id}: {c[side]}\n" for id, c in TYPED.items())
        dags = ", ".join(f"dag({id!r}, params={id})" for id in TYPED)
        return f"{HEAD}{classes}bundle = Bundle({dags})\n"

    found = between(cli, source(0), source(1))
    assert failing_places(found, TYPED) == {id: case[2] for id, case in TYPED.items()}


def test_stock_params_break_when_airflow_would_refuse_an_old_conf(cli):
    def source(side):
        dags = (f"{id} = DAG({id!r}, params={{'a': Param({c[side]})}})" for id, c in STOCK.items())
        return "\n".join(["from airflow.sdk import DAG, Param", *dags])

    found = failing_places(between(cli, source(0), source(1)), STOCK)
    found["items"] = found["items"][:1]
    assert found == {id: case[2] for id, case in STOCK.items()}


def test_a_changed_secret_is_listed_and_not_shown(cli):
    old = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param
with DAG("secrets", params={"login": Param("hunter1", format="password")}):
    BashOperator(task_id="url", bash_command="psql postgresql://me:hunter1@db/a1")
    BashOperator(task_id="flag", bash_command="send --api-key='hunter1'")
    pod = {"env": [{"name": "DB_PASSWORD", "value": "hunter1"}]}
    BashOperator(task_id="pod", bash_command="true", executor_config=pod)
"""
    found = between(cli, old, old.replace("1", "2"))
    assert [task for _, task, _, _ in found] == [None, "flag", "pod", "url"]
    assert "hunter" not in str(found)
    assert "me:***@db/a2" in found[-1][2]


def test_a_port_whose_params_have_no_default_is_the_same_dag(cli):
    stock = """\
from airflow.sdk import DAG, Param, task
params = {"n": Param(type="integer"), "wait": Param(type="string", format="duration")}
with DAG("port", params=params):
    @task
    def work(): ...
    work()
"""
    port = f"""{HEAD}
from datetime import timedelta
@dataclass
class Settings: n: int; wait: timedelta
bundle = Bundle(dag("port", params=Settings))
"""
    assert between(cli, stock, port) == []


def linked(fields, schedule="ORDERS", asset='"orders"'):
    return f"""{HEAD}
@dataclass
class Batch: {fields}
ORDERS = Asset[Batch]({asset})
bundle = Bundle(dag("producer", [ORDERS]), dag("consumer", schedule={schedule}))
"""


def test_an_assets_type_is_listed_and_breaks_the_dag_that_waits_for_it(cli):
    old = linked("day: date")
    assert not any(c[3] for c in between(cli, old, linked("day: date; rows: int = 0")))
    listed = "asset `orders`: the type of its events: "
    listed += "`Batch(day: date)` -> `Batch(day: date, rows: int)`"
    fails = "a running or cleared run will fail at `extra.rows`, on an earlier event of `orders`: "
    assert between(cli, old, linked("day: date; rows: int")) == [
        ("consumer", None, fails + "`object missing required field rows`", True),
        ("consumer", None, listed, False),
        ("producer", None, listed, False),
    ]


def test_an_assets_first_type_is_breaking_if_an_empty_event_does_not_fit(cli):
    old = linked("rows: int").replace("Asset[Batch]", "Asset")
    assert [c[0] for c in between(cli, old, linked("rows: int")) if c[3]] == ["consumer"]
    assert not any(c[3] for c in between(cli, old, linked("rows: int = 0")))


def test_what_a_dag_gives_its_templates_is_compared(cli):
    old = """
import math, pathlib
from airflow.sdk import DAG
macros = {"region": "uk", "round": math.floor, "api_key": "first-key"}
here = str(pathlib.Path(__file__).parent)
dag = DAG("d", user_defined_macros=macros, template_searchpath=[here, "/sql"])
"""
    new = old.replace("uk", "us").replace("floor", "ceil").replace("first", "other")
    texts = [text for _, _, text, _ in between(cli, old, new.replace("/sql", "/queries"))]
    assert texts[0].startswith("`template_searchpath`") and texts[1:] == [
        "`user_defined_macros.api_key`: changed",
        '`user_defined_macros.region`: `"uk"` -> `"us"`',
        '`user_defined_macros.round`: `"<floor>"` -> `"<ceil>"`',
    ]


def test_a_schedule_on_assets_is_shown_whole_and_by_name(cli):
    schedule = (
        'AssetOrTime(ORDERS & (Asset("rates") | Asset.ref("fx")), ["0 1 * * *", "0 2 * * *"])'
    )
    new = linked("day: date", schedule, '"orders", group="sales"')
    texts = [text for id, _, text, _ in between(cli, linked("day: date"), new) if id == "consumer"]
    assert texts[:2] == [
        "schedule: `Assets(orders)` -> "
        '`AssetOrTime((Asset.ref(fx) | rates) & orders, ["0 1 * * *", "0 2 * * *"])`',
        'asset `orders`: `group`: `"asset"` -> `"sales"`',
    ]


def test_a_changed_deadline_is_one_short_line(cli):
    old = f"""{HEAD}
from datetime import timedelta
from airflow.sdk import DeadlineAlert, DeadlineReference, SyncCallback
when, call = DeadlineReference.DAGRUN_QUEUED_AT, SyncCallback("os.getcwd")
bundle = Bundle(dag("late", deadline=DeadlineAlert(when, timedelta(hours=1), call)))
"""
    assert between(cli, old, old.replace("hours=1", "hours=2")) == [
        ("late", None, "`deadline.1.interval`: `1:00:00` -> `2:00:00`", False)
    ]
