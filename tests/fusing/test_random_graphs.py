"""Fusing and batching never change a result. `python -m tests.fusing.campaign` tries many more."""

import pytest

from tests.fusing.campaign import differences_in_process


@pytest.mark.parametrize("kind", ["skips", "failures", "both"])
def test_fused_graphs_give_the_values_of_plain_ones(kind, tmp_path):
    verdicts = {seed: differences_in_process(seed, kind, tmp_path) for seed in range(25)}
    assert {seed: found for seed, found in verdicts.items() if found} == {}
    assert sum(found is not None for found in verdicts.values()) >= 20  # The rest are refused.
