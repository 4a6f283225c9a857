"""Params, Variables, Connections, XComs, logs, the context and the task state store."""

from datetime import UTC, datetime

import pytest

from tests.conformance.targets import PASSWORD, RefusedError, Start

DEFAULTS = Start("surroundings", "params", {"region": "uk"})
GIVEN = Start(
    "surroundings",
    "params",
    {"region": "{{ ds }}", "mode": "full", "day": "2026-01-02", "ids": [1]},
)
OUTSIDE = Start("surroundings", "surroundings")

MIDNIGHTS = datetime(2026, 3, 8, 6, tzinfo=UTC), datetime(2026, 3, 9, 5, tzinfo=UTC)
HALF_PAST_THREE = datetime(2026, 3, 8, 8, 30, tzinfo=UTC)
NIGHTLY = Start("surroundings", "nightly", scheduled={"logical_date": HALF_PAST_THREE})
DAILY = Start(
    "surroundings", "daily", scheduled={"logical_date": MIDNIGHTS[0], "data_interval": MIDNIGHTS}
)


def test_params_take_their_declared_defaults(target):
    assert target.finished(DEFAULTS).values["show"] == (
        "(Report(region='uk', mode='quick', day=None, budget=Decimal('1.50'), ids=[]), 'uk')"
    )


def test_given_params_arrive_as_their_declared_types(target):
    assert target.finished(GIVEN).values["show"] == (
        "(Report(region='{{ ds }}', mode='full', day=datetime.date(2026, 1, 2), "
        "budget=Decimal('1.50'), ids=[1]), '{{ ds }}')"
    )


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("region", {}),
        ("mode", {"region": "uk", "mode": "slow"}),
        ("day", {"region": "uk", "day": "tomorrow"}),
        ("ids", {"region": "uk", "ids": ["one"]}),
    ],
    ids=["missing", "choice", "format", "item"],
)
def test_a_bad_param_starts_no_run(target, name, params):
    with pytest.raises(RefusedError, match=name):
        target.finished(Start("surroundings", "params", params))


def test_a_bad_param_that_no_form_can_see_runs_no_body(target):
    start = Start("surroundings", "params", {"region": "uk", "budget": "plenty"})
    if target.name == "memory":
        with pytest.raises(RefusedError, match="budget"):
            target.finished(start)
    else:
        run = target.finished(start)
        run.assert_failed("unrelated", "budget")
        assert run.values == {"show": None, "unrelated": None}


def test_wired_variables_are_read_by_type_when_the_task_runs(target):
    run = target.finished(OUTSIDE)
    assert run.values["wired"] == "('25', 25, 10)"
    run.assert_failed("unset", "VariableNotFoundError", target.named("absent"))
    run.assert_failed("misfit", target.named("switch"), "int")


def test_variables_are_set_read_and_deleted(target):
    assert target.finished(OUTSIDE).values["variables"] == [
        "one",
        "two",
        "VariableNotFoundError",
        "-",
    ]


def test_connections_are_read(target):
    assert target.finished(OUTSIDE).values["connections"] == [
        ["generic", "db", 5432, "etl", len(PASSWORD)],
        "ConnectionNotFoundError",
        None,
    ]


def test_a_connections_password_is_masked(target):
    run = target.finished(OUTSIDE)
    run.assert_logged("connections", "printed ***")
    assert PASSWORD not in run.log("connections")


def test_xcoms_are_written_and_read(target):
    assert target.finished(OUTSIDE).values["read_xcom"] == [
        "7",
        "'2026-01-02'",
        "datetime.date(2026, 1, 2)",
        "XComNotFoundError",
        "'-'",
    ]


def test_prints_and_log_records_appear_once(target):
    run = target.finished(OUTSIDE)
    lines = "a printed line", "a logged record"
    run.assert_logged("speak", *lines)
    assert [run.log("speak").count(line) for line in lines] == [1, 1]


def test_the_context_of_a_manual_run_has_no_dates(target):
    assert target.finished(OUTSIDE).values["speak"] == {
        "ids": [target.named("surroundings"), "speak", 1, -1],
        "dates": [None, None, None],
        "same objects": True,
    }


def test_a_cron_time_that_the_clocks_skip_runs_an_hour_later_with_no_interval(target):
    assert target.finished(NIGHTLY).values["dates"] == ["2026-03-08T08:30:00Z"] * 3


def test_an_interval_covers_the_local_day_even_if_it_has_23_hours(target):
    start, end = "2026-03-08T06:00:00Z", "2026-03-09T05:00:00Z"
    assert target.finished(DAILY).values["dates"] == [start, start, end]


def test_the_call_sites_arguments_can_be_read_from_the_client(target):
    assert target.finished(OUTSIDE).values["arguments"] == [True, True, False, "2026-01-02", True]


def test_task_state_survives_a_retry_until_it_is_deleted(target):
    assert target.finished(OUTSIDE).values["remember"] == [
        "datetime.date(2026, 1, 2)",
        "{'id': 1}",
        "0",
        "StateNotFoundError",
        "returned {'id': 1}",
        "'-'",
        "ValueError",
    ]
