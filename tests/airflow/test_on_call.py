"""What `to_dag` does for the person on call: it leads to the class, and loses no alert."""

from datetime import timedelta

import pytest
from airflow import sdk

from dagwire import DagDef, DagError, TaskDef
from dagwire.airflow import to_dag
from dagwire.airflow._docs import _without_literals
from tests.serialization.compare import ours
from tests.serialization.steps import Documented
from tests.serialization.steps_ref import DocumentedRef


@pytest.mark.parametrize("dag", [Documented, DocumentedRef.build()])
def test_the_dags_docs_name_the_class_and_show_its_wiring(dag):
    docstring, heading, wiring, *_ = to_dag(dag).doc_md.split("\n\n")
    assert docstring == "Sales, *daily*."
    assert heading.endswith("class `Documented`, in the module `tests.serialization.steps`")
    assert wiring.startswith("```python\n@wiring\ndef ")


def docs_of(function):
    return to_dag(DagDef("shown").add_task(TaskDef("send", function))).get_task("send").doc_md


def test_source_in_docs_has_no_text_comment_or_long_number():
    def send(token: str = "hunter1", tries: int = 3) -> None:
        print("me", "hunter2", b"\\", 'it\'s "hunter3"', "", 7_373_737)  # It's hunter4.
        print(f"{token!r} # hunter5", "{", tries)
        print("""a "quoted"
            hunter6""")

    assert docs_of(send).splitlines()[1:-1] == [
        'def send(token: str = "...", tries: int = 3) -> None:',
        '    print("...", "...", b"...", "...", "", ...)  # ...',
        '    print(f"...", "...", tries)',
        '    print("...")',
    ]


def test_source_in_docs_ends_at_an_f_string_with_its_own_quotes_inside():
    assert _without_literals('print(f"{log_in("me", "hunter1")}")') == 'print(f"..."'


def test_written_docs_are_shown_as_written():
    assert to_dag(Documented, doc_md="Mine.").doc_md == "Mine."


def test_a_deadlines_callback_that_the_triggerer_cannot_import_is_refused():
    def late(callback):
        reference = sdk.DeadlineReference.DAGRUN_QUEUED_AT
        return to_dag(ours(deadline=sdk.DeadlineAlert(reference, timedelta(1), callback)))

    assert late(sdk.SyncCallback("unusual_prefix_0a_sales.page")).deadline
    with pytest.raises(DagError, match=r"triggerer cannot import page\(\) from a Dag file"):
        late(sdk.AsyncCallback("unusual_prefix_0a_sales.page"))
