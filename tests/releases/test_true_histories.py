"""The states of true records in random histories. `make bench` tries many more."""

import pytest

from bench.truth import try_seed


@pytest.mark.parametrize("seed", [7, 109])
def test_no_state_is_wrong_and_less_evidence_clears_no_more(tmp_path, seed):
    outcome = try_seed(seed, tmp_path)
    assert outcome.faults == []
    assert outcome.decided > 0.5
    assert min(outcome.tally[state] for state in ("applies", "fixed", "not-yet")) > 0
