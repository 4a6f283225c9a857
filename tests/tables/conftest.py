"""An S3 server on loopback, and the ELT example's API and database."""

import json
import runpy
import subprocess
import sys
import threading
import uuid
from http.server import ThreadingHTTPServer

import boto3
import pytest

from tools import postgres
from tools.local_airflow import EXAMPLES

# It has a process of its own, so that a test can kill a writer, and a worker can reach it.
SERVER = """
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


class Lake:
    """A new bucket."""

    def __init__(self, endpoint):
        self.endpoint, self.bucket = endpoint, f"lake-{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.bucket}/dagwire"
        self.connection = {
            "conn_type": "aws",
            "login": "AKIALAKE",
            "password": "the-lakes-secret",
            "extra": json.dumps({"endpoint_url": endpoint, "region_name": "us-east-1"}),
        }
        self.s3 = self.client("s3")
        self.s3.create_bucket(Bucket=self.bucket)

    def client(self, service):
        keys = {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
        return boto3.client(service, "us-east-1", endpoint_url=self.endpoint, **keys)

    def objects(self):
        return [
            each["Key"] for each in self.s3.list_objects_v2(Bucket=self.bucket).get("Contents", [])
        ]


@pytest.fixture(scope="package")
def endpoint():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", SERVER], **pipes) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"


@pytest.fixture
def lake(endpoint, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return Lake(endpoint)


@pytest.fixture
def shop_port(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = runpy.run_path(str(EXAMPLES / "elt/shop_api.py"))["Orders"]
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def warehouse(tmp_path):
    if not postgres.is_available():
        pytest.skip("the example loads into PostgreSQL")
    yield postgres.start(tmp_path / "warehouse")
    postgres.stop(tmp_path / "warehouse")
