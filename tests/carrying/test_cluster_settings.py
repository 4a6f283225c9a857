"""Bundles on a Celery cluster that has backends, plugins and OpenLineage set up."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from tests.carrying.projects import NEWER, OLDER, packed, prepare_mail, sources
from tests.live.deploying import failure, result
from tests.packing.projects import write
from tools.local_airflow import LocalAirflow, wait_for

pytestmark = [pytest.mark.wide, pytest.mark.live, pytest.mark.timeout(1800)]

# The cluster has Celery, and no bundle has.
ON_THE_WORKER = {
    "plugins/needs_celery.py": "import celery\n",
    "plugins/hooks/mail.py": "",  # A Dag's module has this name too.
    "config/airflow_local_settings.py": "import celery\n",
    "variables.json": json.dumps({"only_on_workers": "found"}),
}


@pytest.fixture(scope="module")
def lineage():
    """An OpenLineage collector on loopback. Gives its address and the events that it has got."""
    events = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", events
        server.shutdown()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("carrying")


@pytest.fixture(scope="module")
def cluster(folder, lineage):
    home = write(folder / "airflow", ON_THE_WORKER)
    config = {
        "core": {
            "xcom_backend": "airflow.providers.common.io.xcom.backend.XComObjectStorageBackend",
            "default_task_retries": 1,
            "default_task_retry_delay": 1,
        },
        "common.io": {
            "xcom_objectstorage_path": f"file://{home}/xcoms",
            "xcom_objectstorage_threshold": 4000,
        },
        "workers": {
            "secrets_backend": "airflow.secrets.local_filesystem.LocalFilesystemBackend",
            "secrets_backend_kwargs": {"variables_file_path": str(home / "variables.json")},
        },
        "openlineage": {"transport": {"type": "http", "url": lineage[0]}, "execution_timeout": 120},
    }
    airflow = LocalAirflow.start(home, config=config, celery=True)
    prepare_mail(airflow)
    yield airflow
    airflow.stop()


def run_all(cluster, name, bundle):
    dag_ids = cluster.deploy(name, bundle).wait().dag_ids()
    return {dag_id.removeprefix(f"{name}_"): cluster.trigger(dag_id) for dag_id in dag_ids}


@pytest.fixture(scope="module")
def older(cluster, folder):
    names = ("mail.py", "greet.sh", "plain.py", "cluster.py", "defaults.py")
    files = {"pyproject.toml": OLDER, **sources(*names, prefix="older")}
    return run_all(cluster, "older", packed(folder / "older", files))


@pytest.fixture(scope="module")
def newer(cluster, folder, older):
    names = ("mail.py", "greet.sh", "cluster.py", "defaults.py")
    files = {"pyproject.toml": NEWER, **sources(*names, prefix="newer")}
    return run_all(cluster, "newer", packed(folder / "newer", files, "--with-airflow"))


def test_two_bundles_use_two_versions_of_a_provider_that_the_cluster_lacks(older, newer):
    assert find_spec("airflow.providers.imap") is None
    assert result(older["mail"], "provider") == ["ImapHook", "3.9.4"]
    assert result(newer["mail"], "provider") == ["ImapHook", "3.13.1"]
    for runs in (older, newer):
        assert result(runs["mail"], "greet") == "ImapHook hello mail.py"
    assert result(older["plain"], "has_airflow") is False


def test_the_clusters_backends_work_with_airflow(cluster, newer):
    run = newer["cluster"]
    assert result(run, "secret") == "found"
    assert result(run, "length") == 5000
    assert str(cluster.home / "xcoms") in str(result(run, "large"))


def test_a_light_task_does_not_pass_over_the_clusters_backends(older):
    run = older["cluster"]
    assert "--with-airflow" in failure(run, "secret")
    assert result(run, "length") == 5000
    assert result(run, "large") == 5000 * "x"


def test_the_clusters_retries_reach_the_tasks_that_state_none(older, newer):
    for runs in (older, newer):
        assert result(runs["defaults"], "flaky") == 2
        assert "AssertionError" in failure(runs["defaults"], "once")


def test_a_fused_tasks_work_is_handed_over_through_the_xcom_backend(cluster, newer):
    run = newer["defaults"].wait()
    (left,) = (v for key, v in run.xcoms("flaky").items() if key.startswith("dagwire_progress"))
    assert str(cluster.home / "xcoms") in left
    cluster.set_variable("newer_gate", "0")
    run.clear("fused")
    assert run.wait().instance("fused")["state"] == "success"
    assert "Resuming: 1 results are remembered" in run.log("fused")


def test_the_workers_plugins_and_local_settings_may_need_what_the_bundle_lacks(older):
    assert result(older["mail"], "provider")
    log = older["mail"].log("provider")
    assert "needs_celery.py" in log
    assert "airflow_local_settings.py does not apply inside this bundle" in log


def test_no_task_has_the_address_of_airflows_database(older, newer):
    for runs in (older, newer):
        assert result(runs["cluster"], "database") == "airflow-db-not-allowed:///"


def test_openlineage_gets_the_task_events_of_a_bundle(newer, lineage):
    def kinds():
        named = [event for event in lineage[1] if event["job"]["name"] == "newer_mail.greet"]
        return {event["eventType"] for event in named}

    assert result(newer["mail"], "greet")
    wait_for(lambda: kinds() >= {"START", "COMPLETE"}, "the task's two events")


def test_wiring_that_asks_airflow_gets_the_clusters_answers(cluster, folder):
    files = {"pyproject.toml": OLDER, **sources("dynamic.py", prefix="asking")}
    run = run_all(cluster, "asking", packed(folder / "asking", files, "--dynamic"))["dynamic"]
    tags = cluster.api("GET", "/dags/asking_dynamic")["tags"]
    assert [tag["name"] for tag in tags] == ["CeleryExecutor"]
    assert "Direct database access via the ORM is not allowed" in failure(run, "hello")
