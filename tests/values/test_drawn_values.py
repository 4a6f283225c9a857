"""Drawn types and values cross edges unchanged. The in-memory host stores them as jsonb does."""

import pytest

from dagwire.testing import run
from tests.values.campaign_dag import campaign_dag, whole
from tests.values.drawing import case, fingerprint
from tests.values.sending import arrives


@pytest.mark.parametrize("first", [0, 150, 300])
def test_no_drawn_value_arrives_changed(first):
    for seed in range(first, first + 150):
        annotation, value = case(seed)
        assert fingerprint(arrives(annotation, value)) == fingerprint(value), f"seed {seed}"


def test_the_campaigns_dag_finds_nothing_in_memory():
    result = run(campaign_dag("campaign", range(100), per_task=50))
    found = {id: task.value for id, task in result.tasks.items() if id.startswith("take_")}
    assert found == {"take_0": [], "take_1": [], "take_xcoms": [], "take_mapped": []}


def test_the_campaigns_receiver_notices_a_changed_value():
    _, take = whole("one", [7, 8])
    assert take.body.bound()((case(7)[1], "something else")) == [8]
