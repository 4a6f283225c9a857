"""An alert has the facts, and Airflow's UI shows a task's inputs."""

from urllib.parse import unquote, urlsplit

from tests.conformance.targets import PASSWORD, Start
from tools.local_airflow import wait_for

NIGHT = Start("on_call", "night")
LOOPING = Start("on_call", "looping")
WITH_A_KILL = ("on_call", "night", {"kill": True})


def test_an_alert_names_the_failed_item_and_its_masked_error(target):
    [(task_id, map_index, error, log_url)] = target.finished(NIGHT).values["page"]
    assert (task_id, map_index, error) == ("close", 1, "ValueError: the till refused ***")
    assert urlsplit(log_url).path.endswith("/tasks/close/mapped/1")


def test_an_alert_names_a_task_that_failed_in_a_loop(target):
    [failure] = target.finished(LOOPING).values["page"]
    assert list(failure) == ["again.count", -1, "ValueError: the second pass"]


def test_an_alert_names_a_killed_task_and_each_link_leads_to_a_log(server):
    failures = server.finished(Start(*WITH_A_KILL)).values["page"]
    assert [failure[:2] for failure in failures] == [["close", 1], ["killed", -1]]
    assert failures[1][2] is None
    for _, map_index, _, log_url in failures:
        _, _, dag_id, _, run_id, _, task_id, *_ = urlsplit(log_url).path.split("/")
        path = f"/dags/{dag_id}/dagRuns/{run_id}/taskInstances/{task_id}/logs/1"
        assert task_id in str(server.airflow.api("GET", f"{path}?map_index={map_index}"))
        assert unquote(run_id) in {run.run_id for run in server.airflow.runs(dag_id)}


def page_of(server, instance):
    server.finished(NIGHT)
    return server.airflow.api("GET", f"{server.started(NIGHT)._path}/taskInstances/{instance}")


def test_inputs_are_rendered_fields_masked_and_cut_short(server):
    assert page_of(server, "shown")["rendered_fields"] == {
        "rows": [*range(49), "... 951 more"],
        "login": {"user": "me", "password": "***"},
        "key": "***",
        "code": "***",
    }


def test_a_mapped_instance_is_named_after_its_item_however_it_ends(server):
    labels = [page_of(server, f"close/{index}")["rendered_map_index"] for index in (0, 1)]
    assert labels == ["name=leeds, size=1", "name=york, size=2"]


def test_a_batch_is_named_after_its_items_and_shows_them(server):
    page = page_of(server, "weigh/0")
    assert page["rendered_map_index"] == "items 0 to 1"
    assert page["rendered_fields"] == {"items": [5, 6], "weigh, item 1: grams": 6}


def test_no_secret_is_stored_in_the_database(server):
    server.finished(NIGHT)
    # The other target's run counts too, and its task hides an input only once it has masked it.
    unfinished = "SELECT 1 FROM dag_run WHERE dag_id LIKE '%_night' AND end_date IS NULL"
    wait_for(lambda: not server.airflow.query(unfinished), "the other target's run")
    for table in ("xcom_v2", "rtif_v2", "task_instance"):
        rows = str(server.airflow.query(f"SELECT * FROM {table}"))
        assert "the till refused" in rows or table != "xcom_v2"
        assert f"refused {PASSWORD}" not in rows and "masked-later" not in rows
