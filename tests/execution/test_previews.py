"""What the UI shows of an input is small, storable and free of secrets."""

import pytest

from dagwire._execution.previews import item_label, preview
from dagwire._model.inputs import Constant

SOURCE = Constant(None)


@pytest.mark.parametrize("start", range(185, 202))
def test_a_secret_at_the_cut_is_not_shown_in_part(start):
    shown = preview("text", SOURCE, "." * start + "SECRET-VALUE" + "x" * 500, {"SECRET-VALUE"})
    assert "S" not in shown and len(shown) <= 203


def test_a_large_nested_value_is_cut_to_its_first_values():
    shown = preview("rows", SOURCE, [{"id": n, "tags": ["a"] * 100} for n in range(1000)], ())
    assert shown == [{"id": 0, "tags": [*["a"] * 46, "... 54 more"]}, "... 999 more"]


def test_text_that_postgresql_refuses_is_escaped():
    assert preview("text", SOURCE, "a\0b\ud800", ()) == "a\\0b?"


def test_a_label_is_one_short_line():
    assert item_label({"city": "New\nYork"}) == "New York"
    assert item_label({"city": "York", "year": 2026}) == "city=York, year=2026"
    assert item_label({"text": "x" * 200}) == "x" * 77 + "..."
