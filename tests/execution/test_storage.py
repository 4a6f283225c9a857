"""`client.storage` on the local disk, and on an S3 server that the tests start on loopback."""

import importlib
import json
import sys

import boto3
import pytest
from moto.server import ThreadedMotoServer

from dagwire import Client, Connection, DagDef, TaskDef, testing
from dagwire._execution.storage import open_storage
from dagwire._execution.storage_options import storage_options
from tools.local_airflow import EXAMPLES, deploy_example

EXAMPLE = EXAMPLES / "storage"
AVERAGES = {"sensor-0": 48.0, "sensor-1": 49.0, "sensor-2": 50.0, "sensor-3": 51.0}
KEY, SECRET = "AKIALAKE", "the-lakes-secret"


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield


@pytest.fixture(scope="module")
def server():
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def endpoint(server):
    return f"http://127.0.0.1:{server.get_host_and_port()[1]}"


@pytest.fixture(scope="module")
def s3(endpoint):
    """Another client of the same server."""
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
    )
    client.create_bucket(Bucket="lake")
    return client


@pytest.fixture
def lake(endpoint, s3):
    extra = json.dumps({"endpoint_url": endpoint, "region_name": "eu-west-2"})
    return Connection("lake", "aws", login=KEY, password=SECRET, extra=extra)


@pytest.fixture
def readings(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    yield importlib.import_module("readings").Readings
    del sys.modules["readings"], sys.modules["readings_ref"]


def run_one(function, **settings):
    return testing.run(DagDef("stored").add_task(TaskDef("task", function)), **settings)["task"]


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_local_files_need_no_connection(tmp_path, scheme):
    def write(client: Client) -> None:
        (client.storage(f"{scheme}{tmp_path}") / "a b.txt").write_text("é", encoding="utf-8")

    assert run_one(write).state == "success"
    assert (tmp_path / "a b.txt").read_text(encoding="utf-8") == "é"


def test_s3_is_written_listed_and_read(lake, s3):
    s3.put_object(Bucket="lake", Key="both/theirs.txt", Body=b"theirs")

    def exchange(client: Client) -> dict[str, str]:
        folder = client.storage("s3://lake/both", conn_id="lake")
        (folder / "ours.txt").write_text("ours")
        return {path.name: path.read_text() for path in folder.iterdir()}

    task = run_one(exchange, connections={"lake": lake})
    assert task.value == {"ours.txt": "ours", "theirs.txt": "theirs"}
    assert s3.get_object(Bucket="lake", Key="both/ours.txt")["Body"].read() == b"ours"


def test_requests_are_signed_with_the_connections_key_and_region(lake):
    path = open_storage("s3://lake/signed.txt", lake)
    url = path.fs.url(path.path)
    assert url.startswith(json.loads(lake.extra)["endpoint_url"])
    assert KEY in url
    assert path.fs.s3.meta.region_name == "eu-west-2"
    assert SECRET not in f"{path} {path!r}"


def test_the_example_passes_a_large_table_by_path(readings, tmp_path):
    result = testing.run(readings, params={"root": str(tmp_path)})
    assert result["average"].value == AVERAGES
    assert len(json.dumps(result["collect"].encoded)) < 300
    assert list(tmp_path.iterdir()) == []


def test_the_example_runs_on_s3(readings, lake, s3):
    params = {"root": "s3://lake/readings", "conn_id": "lake"}
    result = testing.run(readings, params=params, connections={"lake": lake})
    assert (result.state, result["average"].value) == ("success", AVERAGES)
    assert result["collect"].value.url.startswith("s3://lake/readings/")
    assert s3.list_objects_v2(Bucket="lake", Prefix="readings")["KeyCount"] == 0


@pytest.mark.live
def test_the_example_runs_as_a_bundle(airflow, tmp_path):
    (file,) = deploy_example(airflow, EXAMPLE)
    run = airflow.trigger("readings", {"root": str(tmp_path)}).wait()
    file.remove()
    assert (run.state, run.value("average")) == ("success", AVERAGES)


DAG_FILE = """\
import os
from dagwire import Client, DagDef, TaskDef
from dagwire.airflow import to_dag

def write(client: Client) -> str:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    path = client.storage("s3://lake/from-airflow.txt", conn_id="lake")
    path.write_text("stored")
    return str(path)

stored = to_dag(DagDef("stored").add_task(TaskDef("write", write)))
"""


@pytest.mark.live
def test_a_to_dag_task_reaches_s3_through_airflows_connection(airflow, lake, s3):
    airflow.set_connection("lake", "aws", login=KEY, password=SECRET, extra=lake.extra)
    file = airflow.deploy("stored.py", DAG_FILE).wait()
    run = airflow.trigger("stored").wait()
    file.remove()
    assert run.value("write") == "s3://lake/from-airflow.txt", run.log("write")
    assert s3.get_object(Bucket="lake", Key="from-airflow.txt")["Body"].read() == b"stored"


@pytest.mark.parametrize(
    ("protocol", "fields", "extra", "options"),
    [
        (
            "s3",
            {},
            {"aws_access_key_id": "k", "aws_session_token": "t", "verify": False, "role_arn": ""},
            {"key": "k", "token": "t", "client_kwargs": {"verify": False}},
        ),
        (
            "s3",
            {"login": "field"},
            {"aws_access_key_id": "extra", "client_kwargs": {"a": 1}, "region_name": "r"},
            {"key": "field", "client_kwargs": {"a": 1, "region_name": "r"}},
        ),
        (
            "gs",
            {},
            {"keyfile_dict": '{"type": "service_account"}', "project": "p"},
            {"token": {"type": "service_account"}, "project": "p"},
        ),
        ("abfs", {"login": "a", "password": "k"}, {}, {"account_name": "a", "account_key": "k"}),
        (
            "gs",
            {},
            {
                "extra__google_cloud_platform__key_path": "/k.json",
                "num_retries": 5,
                "is_anonymous": False,
            },
            {"token": "/k.json"},
        ),
        (
            "abfs",
            {"login": "app", "password": "s", "host": "https://lake.blob.core.windows.net"},
            {"extra__wasb__tenant_id": "t"},
            {
                "client_id": "app",
                "client_secret": "s",
                "tenant_id": "t",
                "account_name": "lake",
                "account_host": "lake.blob.core.windows.net",
            },
        ),
        ("ftp", {"login": "me", "port": 21}, {}, {"username": "me", "port": 21}),
    ],
)
def test_a_connection_becomes_the_file_systems_own_options(protocol, fields, extra, options):
    assert storage_options(protocol, Connection("c", extra=json.dumps(extra), **fields)) == options


@pytest.mark.parametrize(
    ("protocol", "fields", "message"),
    [
        ("s3", {"extra": '{"role_arn": "arn:aws:iam::1:role/r"}'}, "role_arn of Connection 'c'"),
        ("gs", {"extra": '{"credential_config_file": "/c"}'}, "credential_config_file of"),
        ("az", {"extra": '{"extra__adls__managed_identity_client_id": "c"}'}, "managed_identity"),
        ("s3", {"host": "127.0.0.1"}, "as 'endpoint_url'"),
        ("s3", {"extra": "not json"}, "not a JSON object"),
        ("file", {"password": "secret"}, "cannot use the password"),
    ],
)
def test_a_part_of_a_connection_that_would_be_dropped_is_refused(protocol, fields, message):
    with pytest.raises(ValueError, match=message):
        storage_options(protocol, Connection("c", **fields))


@pytest.mark.parametrize(
    ("url", "message"),
    [("", "needs a URL"), (None, "needs a URL"), ("s4://lake", "no store called s4://")],
)
def test_a_bad_url_is_named(url, message):
    with pytest.raises(ValueError, match=message):
        open_storage(url, None)


def test_a_missing_driver_is_named():
    with pytest.raises(ImportError, match=r"no driver for gs://.*gcsfs"):
        open_storage("gs://lake", None)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "upath", None)
    with pytest.raises(ImportError, match="'storage' extra"):
        open_storage("/data", None)


def test_a_missing_connection_fails_the_task(tmp_path):
    def write(client: Client) -> None:
        client.storage(str(tmp_path), conn_id="lake")

    assert "no Connection named 'lake'" in str(run_one(write).error)


def test_a_relative_path_starts_from_an_fs_connections_folder(tmp_path):
    folder = Connection("files", "fs", extra=json.dumps({"path": str(tmp_path)}))
    open_storage("note.txt", folder).write_text("here")
    assert (tmp_path / "note.txt").read_text() == "here"
