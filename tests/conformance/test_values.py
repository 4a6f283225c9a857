"""Values cross an edge as plain JSON and come back as their declared types."""

from tests.conformance.dags.shapes import EVERYTHING
from tests.conformance.dags.values import LITERALS, LOOKALIKES
from tests.conformance.targets import Start

TYPED = Start("typed_values", "typed_values")
VALUES = Start("values", "values")
BAD = Start("values", "bad_values")


def test_every_supported_type_comes_back_as_itself_at_any_depth(target):
    assert target.finished(TYPED).values["show"] == [repr(EVERYTHING)] * 2


def test_a_result_is_stored_as_plain_json(target):
    assert target.finished(TYPED).values["make"] == {
        "invoices": [{"lines": [{"unitPrice": "1.10"}]}],
        "box": {"corner": [1, 2]},
        "pets": [{"type": "Cat", "lives": 9}, {"type": "Dog", "tricks": ["sit"]}],
        "label": {"text": "naïve ☃", "day": "2026-01-02"},
        "colour": "red",
        "size": "m",
        "moment": "2026-01-02T03:04:05.000006+02:00",
        "pause": "PT90S",
        "id": "00000000-0000-0000-0000-000000000001",
        "path": "/data/a.csv",
        "data": "AP8=",
        "primes": [2, 3],
        "pair": [1, "a"],
        "names": {"1": "a"},
        "nothing": None,
        "numbers": [2**63 - 1, -(2**63), 0.1, 2.0],
    }


def test_a_run_of_sound_tasks_succeeds(target):
    run = target.finished(VALUES)
    assert {run.state, *run.states.values()} == {"success"}


def test_literals_are_never_templates(target):
    values = target.finished(VALUES).values
    assert (values["literals"], values["template"]) == (LITERALS, "{{ ds }}.json")


def test_data_that_looks_like_airflows_envelopes_stays_data(target):
    assert target.finished(VALUES).values["lookalikes_again"] == LOOKALIKES


def test_a_false_result_is_still_a_result(target):
    assert target.finished(VALUES).values["zero_again"] == 0


def test_parameters_get_what_was_wired_whatever_their_names(target):
    shown = target.finished(VALUES).values["show"]
    assert shown == "({'id': 'a', 'amount': 2.0}, None, 2.0, 'default')"


def test_gather_and_get(target):
    collected = target.finished(VALUES).values["collect"]
    assert collected == "([2.0, 1.5], {'uk': Order(id='a', amount=2.0)})"


def test_a_naive_time_does_not_move_with_the_workers_zone(target):
    assert target.finished(VALUES).values["read_noon"] == "datetime.datetime(2026, 1, 2, 12, 0)"


def test_nan_fails_its_producer_with_the_path(target):
    run = target.finished(BAD)
    run.assert_failed("not_a_number", "NaN", "[1].amount")
    assert (run.values["not_a_number"], run.states["below_failure"]) == (None, "upstream_failed")
    assert run.state == "failed"


def test_an_integer_beyond_64_bits_fails_its_producer_with_the_path(target):
    target.finished(BAD).assert_failed("too_big", "64 bits", "['count']")


def test_a_result_that_breaks_its_annotation_fails_its_producer(target):
    target.finished(BAD).assert_failed("mistyped", "int", "str")


def test_a_payload_that_does_not_fit_names_task_parameter_and_path(target):
    target.finished(BAD).assert_failed("misfit", "'misfit'", "'orders'", "[0].amount")


def test_a_required_upstream_that_pushed_nothing_is_named(target):
    target.finished(BAD).assert_failed("starved", "MissingXComError", "'orders'", "'silent'")
