"""`pack --libraries`, with a folder, and with a web server and moto's S3 on loopback."""

import base64
import http.server
import json
import threading

import boto3
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from moto.server import ThreadedMotoServer

from dagwire._packed.libraries import azure
from dagwire._packed.libraries.google import GoogleBucket
from dagwire._packed.libraries.logins import LibrariesError, Login
from dagwire._packed.libraries.s3 import Bucket
from tests.packed.fake import startup_details
from tests.packing.projects import dag, dagwire, header, pack, pyproject, refusal, wheel, write

SECRET = "made-up-secret"
SOURCES = '[tool.uv.sources]\nhelper = { path = "../helper-1-py3-none-any.whl" }'


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE"):
        monkeypatch.delenv(name, raising=False)


def project(folder, factor=1, id="sales"):
    files = {
        "helper-1-py3-none-any.whl": wheel("helper", {"helper.py": "X = 3"}),
        "p/pyproject.toml": pyproject("helper", rest=SOURCES),
        "p/sales.py": dag(f"import helper\nreturn helper.X * {factor}", id=id),
    }
    return write(folder, files) / "p"


def run_with_connection(worker, bundle, settings=None, **fields):
    task = worker.start(bundle, **settings or {}).begin(startup_details("sales", "work"))
    request = task.next_request()
    assert task.requests == [{"type": "GetConnection", "conn_id": "libs"}]
    task.reply(request, {"type": "ConnectionResult", "port": 8443, "host": None, **fields})
    return task.finish()


class Store(http.server.BaseHTTPRequestHandler):
    """Keeps what is PUT, for whoever has the server's credential."""

    def answer(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        server.requests.append(self.command)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if server.credential != (query or self.headers["Authorization"]):
            return self.send_error(401)
        if body:
            server.files[path] = body
        if path not in server.files:
            return self.send_error(404)
        content = b"" if body else server.files[path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        is_cut = server.cuts and server.cuts.pop()
        return self.wfile.write(content[:100] if is_cut else content)

    do_GET = do_PUT = answer

    def do_POST(self):
        """Be Google's token service."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": SECRET, "expires_in": 600}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.requests, server.files, server.cuts, server.credential = [], {}, [], None
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    keys = {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys)
    client.create_bucket(Bucket="libraries")
    yield client
    server.stop()


def test_libraries_are_uploaded_once_and_fetched_once(tmp_path, worker, web):
    options = ["--libraries", f"http://{web.host}/dag libs/"]
    bundle = pack(project(tmp_path), *options)
    assert bundle.stat().st_size < 1.25e6  # A real project's code must fit in the rest of 2 MB.
    assert list(web.files) == [
        f"/dag%20libs/dagwire-libraries-{header(bundle)[0]['archives']['libraries'][2]}.zip"
    ]

    web.requests.clear()
    assert list(worker.parse(bundle)[0]) == ["sales"]
    assert web.requests == []
    tasks = [worker.start(bundle).begin(startup_details("sales", "work")) for _ in range(5)]
    assert [task.finish().result for task in tasks] == [3] * 5
    assert web.requests == ["GET"]

    bundle = pack(project(tmp_path, factor=2), *options)
    assert "PUT" not in web.requests
    web.files.clear()
    assert worker.task(bundle).result == 6


def test_a_missing_or_altered_archive_fails_the_task_until_it_is_restored(tmp_path, worker):
    folder = project(tmp_path)
    bundle = pack(folder, "--libraries", str(folder / "libs"))
    (file,) = (folder / "libs").iterdir()
    first = bundle.read_bytes()

    file.unlink()
    task = worker.task(bundle)
    assert (task.process.returncode, f"{file} does not exist" in task.log) == (1, True)
    file.write_bytes(wheel("helper", {"helper.py": "X = 4"}))
    task = worker.task(bundle)
    assert (task.process.returncode, "SHA-256 does not match" in task.log) == (1, True)

    # The folder is inside the project, and the archive is no file of the project's.
    assert pack(folder, "--libraries", (folder / "libs").as_uri()).read_bytes() == first
    assert worker.task(bundle).result == 3


@pytest.mark.parametrize(
    ("fields", "credential"),
    [
        (
            {"login": "me", "password": SECRET},
            f"Basic {base64.b64encode(f'me:{SECRET}'.encode()).decode()}",
        ),
        ({"password": SECRET}, f"Bearer {SECRET}"),
        ({"extra": json.dumps({"sas_token": f"?sig={SECRET}"})}, f"sig={SECRET}"),
    ],
    ids=["password", "token", "sas"],
)
def test_a_connection_opens_a_server_and_is_written_nowhere(
    tmp_path, worker, web, monkeypatch, fields, credential
):
    monkeypatch.setenv("AIRFLOW_CONN_LIBS", json.dumps(fields))
    web.credential = credential
    bundle = pack(project(tmp_path), "--libraries", f"http://libs@{web.host}")
    assert SECRET.encode() not in bundle.read_bytes()

    web.credential = "another"
    refused = run_with_connection(worker, bundle, **fields)
    assert "answered 401" in refused.log
    assert SECRET not in refused.log + refused.output
    web.credential, web.cuts = credential, [True]
    assert run_with_connection(worker, bundle, **fields).result == 3


def test_a_workers_connection_must_agree_with_a_secrets_backend(tmp_path, worker, web, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_LIBS", own := json.dumps({"password": SECRET}))
    web.credential = f"Bearer {SECRET}"
    bundle = pack(project(tmp_path), "--libraries", f"http://libs@{web.host}")
    settings = {"AIRFLOW_CONN_LIBS": own, "AIRFLOW__SECRETS__BACKEND": "acme.Vault"}
    refused = run_with_connection(worker, bundle, settings, password="another")
    assert "has one value in this worker's environment" in refused.log
    assert run_with_connection(worker, bundle, settings, password=SECRET).result == 3


def test_azure_is_opened_by_a_connection_in_the_workers_environment(
    tmp_path, worker, web, monkeypatch
):
    fields = {"host": f"http://{web.host}", "login": "me", "extra": {"sas_token": f"sig={SECRET}"}}
    monkeypatch.setenv("AIRFLOW_CONN_LIBS", json.dumps(fields))
    web.credential = f"sig={SECRET}"
    bundle = pack(project(tmp_path), "--libraries", "abfss://libs@box/dagwire")
    assert next(iter(web.files)).startswith("/box/dagwire/dagwire-libraries-")
    task = worker.start(bundle, AIRFLOW_CONN_LIBS=json.dumps(fields))
    assert task.begin(startup_details("sales", "work")).finish().result == 3


@pytest.mark.parametrize(
    ("size", "signature"),
    [
        (None, "IfXyB1/TSsbumv8j0aqm32fCY4XHqKPcRMd/jsVSsA4="),
        (12, "3LgE4OCDzVYU0918oNaJ+RE+iwxrb/v5KTvDVurzgnM="),
    ],
)
def test_a_signature_is_the_one_that_azure_storage_blob_made(monkeypatch, size, signature):
    monkeypatch.setattr(azure, "formatdate", lambda usegmt: "Sat, 02 Jan 2027 00:00:00 GMT")
    _, headers = azure.AzureContainer("box", Login("acct", "a2V5", {})).sign("a b/c.zip", size)
    assert headers["Authorization"] == f"SharedKey acct:{signature}"


@pytest.mark.wide
def test_google_is_opened_by_a_service_accounts_key(tmp_path, worker, web, monkeypatch):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    account = {"private_key": pem, "client_email": "a@b", "token_uri": f"http://{web.host}/token"}
    variables = {
        "AIRFLOW_CONN_LIBS": json.dumps({"extra": {"keyfile_dict": account}}),
        "STORAGE_EMULATOR_HOST": f"http://{web.host}",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    web.credential = f"Bearer {SECRET}"
    bundle = pack(project(tmp_path), "--libraries", "gs://libs@bucket/dagwire")
    assert next(iter(web.files)).startswith("/bucket/dagwire/dagwire-libraries-")
    task = worker.start(bundle, **variables)
    assert task.begin(startup_details("sales", "work")).finish().result == 3


def test_s3_is_opened_by_the_machines_own_profile(tmp_path, worker, s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3.meta.endpoint_url)
    folder, options = project(tmp_path), ["--libraries", "s3://libraries/a b+é"]
    assert "there are no AWS credentials here" in refusal(folder, *options)

    profile = f"[default]\naws_access_key_id = a\naws_secret_access_key = {SECRET}"
    write(tmp_path, {"AWS_SHARED_CREDENTIALS_FILE": profile})
    bundle = pack(folder, *options)
    assert s3.list_objects_v2(Bucket="libraries", Prefix="a b+é/dagwire-")["KeyCount"] == 1
    assert worker.task(bundle).result == 3


def test_a_signature_is_the_one_that_botocore_makes():
    extra = {"aws_session_token": "token", "region_name": "eu-west-2"}
    url, headers = Bucket("b", Login("a", SECRET, extra), None).sign("PUT", "a b+é/~c.zip", "00")
    ours = headers.pop("authorization")
    request = AWSRequest("PUT", url, headers)
    request.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials("a", SECRET, "token"), "s3", "eu-west-2")
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert ours.endswith(f"Signature={signer.signature(text, request)}")


@pytest.mark.parametrize(
    "opening",
    [
        lambda: Bucket("b", Login("a", "b", {"role_arn": "c"}), None),
        lambda: Bucket("b", Login("a", None, {}), None),
        lambda: GoogleBucket("b", Login(None, None, {"impersonation_chain": "c"})),
        lambda: azure.AzureContainer("b", Login("a", "b", {"tenant_id": "c"})),
        lambda: azure.AzureContainer("b", Login("a", "not base64", {})),
    ],
)
def test_a_connection_never_falls_back_to_another_identity(opening):
    with pytest.raises(LibrariesError, match="Connection"):
        opening()


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("ftp://host/a", "give a folder, or"),
        ("abfss://box@account.dfs.core.windows.net/a", "abfs://CONN_ID@container"),
        (f"http://me:{SECRET}@127.0.0.1/a", "takes no password"),
        (f"http://127.0.0.1/a?sig={SECRET}", "takes no password"),
        (f"http://{SECRET}@127.0.0.1/a", "AIRFLOW_CONN_"),
    ],
)
def test_what_a_worker_could_not_use_is_refused(tmp_path, address, message):
    result = dagwire("pack", tmp_path, "--libraries", address)
    assert (result.exit_code, message in result.output, SECRET in result.output) == (2, True, False)


def test_a_bundle_that_needs_its_libraries_to_parse_is_refused(tmp_path):
    output = refusal(project(tmp_path), "--dynamic", "--libraries", str(tmp_path / "libs"))
    assert "at every parse" in output
    assert not (tmp_path / "libs").exists()


@pytest.mark.live
def test_airflow_gives_the_connection_for_s3(tmp_path, airflow, s3, monkeypatch):
    name = f"small_{abs(hash(tmp_path))}"
    extra = json.dumps({"endpoint_url": s3.meta.endpoint_url})
    monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", f"aws://a:b@/?__extra__={extra}")
    folder = project(tmp_path, id=name)
    write(tmp_path, {"helper-1-py3-none-any.whl": wheel("helper", {"helper.py": f"X = {name!r}"})})
    deployment = airflow.deploy(name, pack(folder, "--libraries", f"s3://{name}@libraries")).wait()

    failed = airflow.trigger(name).wait()
    assert failed.states() == {"work": "failed"}
    assert f"did not give the Connection '{name}'" in failed.log("work")
    airflow.set_connection(name, "aws", login="reader", password=SECRET, extra=extra)
    run = airflow.trigger(name).wait()
    assert run.value("work") == name
    assert SECRET not in run.log("work")
    deployment.remove()
