"""A datetime in a zone with summer time computes after an edge as it did before."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pendulum
import pytest
from dateutil import tz

from dagwire import ValueMismatchError
from dagwire._values.codec import codec_for

PARIS, DAY = "Europe/Paris", timedelta(days=1)
EVE = (2026, 3, 28, 12)
TWICE = (2026, 10, 25, 2, 30)
SKIPPED = (2026, 3, 29, 2, 30)


def sent(value, kind=datetime):
    return codec_for(kind).decode(codec_for(kind).encode_result(value))


def behaviour(moment):
    return type(moment), type(moment.tzinfo), moment.isoformat(), (moment + DAY).isoformat()


@pytest.mark.parametrize("kind", [datetime, object])
@pytest.mark.parametrize(
    "moment",
    [
        datetime(*EVE, tzinfo=tz.gettz(PARIS)),
        datetime(*TWICE, fold=1, tzinfo=tz.gettz(PARIS)),
        datetime(*SKIPPED, tzinfo=tz.gettz(PARIS)),
        datetime(*SKIPPED, tzinfo=ZoneInfo(PARIS)),
        datetime(*EVE, tzinfo=pendulum.timezone(PARIS)),
        pendulum.datetime(*EVE, tz=PARIS),
        pendulum.datetime(*TWICE, tz=PARIS, fold=0),
        pd.Timestamp(datetime(*EVE), tz=PARIS),
    ],
)
def test_a_day_later_is_the_same_moment_for_the_receiver(moment, kind):
    assert behaviour(sent(moment, kind)) == behaviour(moment)


def test_pytz_keeps_its_zone_and_an_offset_that_is_out_of_season():
    paris = pytest.importorskip("pytz").timezone(PARIS)
    for moment in (eve := paris.localize(datetime(*EVE)), eve + DAY):
        assert behaviour(sent(moment)) == behaviour(moment)


def test_the_machines_zone_arrives_by_its_name(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", PARIS)
        time.tzset()
        try:
            arrived = sent(datetime(*EVE, tzinfo=tz.tzlocal()))
        finally:
            patch.undo()
            time.tzset()
    assert (arrived + DAY).isoformat() == "2026-03-29T12:00:00+02:00"


def test_the_last_day_of_all_crosses_in_a_zone():
    moment = datetime.max.replace(tzinfo=ZoneInfo("America/New_York"))
    assert repr(sent(moment)) == repr(moment)


def test_a_fixed_offset_needs_no_name():
    assert sent(datetime(*EVE, tzinfo=tz.tzoffset("x", 60))).utcoffset() == timedelta(minutes=1)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (datetime(*EVE, tzinfo=tz.tzstr("CET-1CEST")), "summer time would be lost"),
        (pendulum.duration(months=1), "no fixed length"),
        (memoryview(b"ab"), "memoryview has no JSON form"),
    ],
)
def test_what_would_compute_differently_is_refused(value, message):
    with pytest.raises(ValueMismatchError, match=message):
        sent(value, object)
