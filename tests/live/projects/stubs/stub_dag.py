"""A stock Dag whose stubs are handled by handlers.py."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pydantic
from airflow.sdk import DAG, Asset, task

QUEUE = "dagwire-handlers"


@dataclass
class Line:
    at: datetime
    price: Decimal


class Model(pydantic.BaseModel):
    since: date


@task
def everything():
    return {
        "lines": [Line(datetime(2026, 7, 1, 12, tzinfo=ZoneInfo("Europe/Paris")), Decimal("1.10"))],
        "day": date(2026, 1, 2),
        "wait": timedelta(seconds=90),
        "key": UUID(int=1),
        "pair": (1, "a"),
        "tags": {"x"},
        "model": Model(since=date(2020, 1, 1)),
    }


@task
def nothing():
    return None


@task.stub(queue=QUEUE)
def typed(value): ...


@task.stub(queue=QUEUE)
def by_position(number, text, ratio=0.5): ...


@task.stub(queue=QUEUE)
def too_few(left): ...


@task.stub(queue=QUEUE)
def swapped(right, left): ...


@task.stub(queue=QUEUE)
def by_name(RegionCode, run_label): ...


@task.stub(queue=QUEUE)
def folded_together(region, Re_gion): ...


@task.stub(queue=QUEUE)
def unmatched(zone): ...


@task.stub(queue=QUEUE)
def optional(value): ...


@task.stub(queue=QUEUE)
def required(value): ...


@task.stub(queue=QUEUE)
def mistyped(value): ...


@task.stub(queue=QUEUE)
def unhandled(): ...


@task.stub(queue=QUEUE)
def numbers(): ...


@task.stub(queue=QUEUE)
def mapped(number): ...


@task.stub(queue=QUEUE)
def slow(): ...


@task.stub(queue=QUEUE, outlets=[Asset("UNIQUE_made")])
def makes(): ...


@task.stub(queue=QUEUE)
def keyed() -> dict[str, int]: ...


@task
def listed(*values):
    return list(values)


@task
def double(number):
    return 2 * number


with DAG("UNIQUE_stubs"):
    double.expand(number=numbers())
    mapped.expand(number=[1])
    counts = keyed()
    listed(counts["rows"], counts["own"], counts["two words"])
    slow()
    makes()
    typed(everything())
    by_position(text="{{ ds }}", number=1)
    too_few(1)
    swapped(1, 2)
    by_name("uk", "nightly")
    folded_together("a", "b")
    unmatched("a")
    absent = nothing()
    optional(absent)
    required(absent)
    mistyped("one")
    unhandled()

with DAG("UNIQUE_beside"):
    typed.override(queue="dagwire", task_id="required")(7)
