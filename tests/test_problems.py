"""What a "did you mean" may offer, and how a DagError reads."""

import pickle

import pytest

from dagwire import DagDef, DagError
from dagwire._problems import did_you_mean


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(("retrys", "retries"), ("chekc", "check"), ("tgs", "tags"), ("daily", "@daily")),
        *(("startDate", "start_date"), ("on_failur_calback", "on_failure_callback")),
        *(("Chicago", "America/Chicago"), ("load", "ingest.load"), ("xtract", "extract")),
    ],
)
def test_a_misspelling_is_corrected(written, meant):
    assert did_you_mean(written, ["other", meant]) == f"did you mean {meant!r}?"


@pytest.mark.parametrize(
    ("written", "other"),
    [
        *(("on_skipped_callback", "on_success_callback"), ("max_active_runs", "max_active_tasks")),
        *(("min_rows", "max_rows"), ("inlets", "outlets"), ("load", "unload"), ("day_1", "day_2")),
        *(("retry_delay", "max_retry_delay"), ("any_failed", "all_failed")),
    ],
)
def test_another_meaning_is_not_offered(written, other):
    assert did_you_mean(written, [other]) is None


def test_a_dag_error_reads_the_same_in_another_process():
    with pytest.raises(DagError) as raised:
        DagDef("d").config("shedule", None)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
