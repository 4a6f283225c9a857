"""The run in memory does not lie. `python -m tests.conformance.campaign` tries many more graphs."""

import pytest

from tests.conformance.agreement import compare
from tests.conformance.dags.seeds import SEEDS
from tests.conformance.targets import Memory, Start, plans

GRAPHS = [Start("random_graphs", f"random_{seed}") for seed in SEEDS]


@pytest.mark.parametrize("start", GRAPHS, ids=lambda start: start.dag)
def test_states_values_and_the_runs_state_are_those_of_memory(server, start):
    memory = Memory()
    plan = plans(start.module)[memory.named(start.dag)]
    assert compare(plan, memory.finished(start), server.finished(start)).differences == []
