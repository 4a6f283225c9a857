"""What `to_dag` does for the person on call: it leads to the class, and loses no alert."""

from datetime import timedelta

import pytest
from airflow import sdk

from dagwire import DagDef, DagError, TaskDef
from dagwire.airflow import to_dag
from tests.serialization.compare import ours
from tests.serialization.steps import Documented
from tests.serialization.steps_ref import DocumentedRef


@pytest.mark.parametrize("dag", [Documented, DocumentedRef.build()])
def test_the_dags_docs_name_the_class_and_show_its_wiring(dag):
    docstring, heading, wiring, *_ = to_dag(dag).doc_md.split("\n\n")
    assert docstring == "Sales, *daily*."
    assert heading.endswith("class `Documented`, in the module `tests.serialization.steps`")
    assert wiring.startswith("```python\n@wiring\ndef ")


def test_source_in_docs_has_no_written_secret():
    def send(token: str = "hunter1", region: str = "north") -> None:
        print("ftp://me:hunter2@host", {"X-Api-Key": "hunter3", "user": "me"}, "secret='hunter4'")
        sdk.Connection(password='it\'s "hunter5"', command="send --token='hunter6'")

    doc = to_dag(DagDef("shown").add_task(TaskDef("send", send))).get_task("send").doc_md
    assert "hunter" not in doc
    assert '(token: str = "***", region: str = "north")' in doc
    assert "Connection(password='***', command=" in doc


def test_written_docs_are_shown_as_written():
    assert to_dag(Documented, doc_md="Mine.").doc_md == "Mine."


def test_a_deadlines_callback_that_the_triggerer_cannot_import_is_refused():
    def late(callback):
        reference = sdk.DeadlineReference.DAGRUN_QUEUED_AT
        return to_dag(ours(deadline=sdk.DeadlineAlert(reference, timedelta(1), callback)))

    assert late(sdk.SyncCallback("unusual_prefix_0a_sales.page")).deadline
    with pytest.raises(DagError, match=r"triggerer cannot import page\(\) from a Dag file"):
        late(sdk.AsyncCallback("unusual_prefix_0a_sales.page"))
