"""A stand-in supervisor, for the faults that the real one cannot be made to commit."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

SERVED = Path(__file__).with_name("served.py")
PATIENCE = 60
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def parse_request() -> dict[str, Any]:
    return {
        "file": "/dags/team/bundle",
        "bundle_path": "/dags",
        "bundle_name": "dags-folder",
        "callback_requests": [],
        "type": "DagFileParseRequest",
    }


def startup_details(
    dag_id: str, task_id: str, *, file: str = "bundle", conf: object = None, **context: object
) -> dict[str, Any]:
    unset = ("logical_date", "data_interval_start", "data_interval_end", "end_date")
    run = {
        **dict.fromkeys([*unset, "partition_key"]),
        "dag_id": dag_id,
        "run_id": "r",
        "run_type": "manual",
        "state": "running",
        "run_after": NOW,
        "start_date": NOW,
        "conf": conf,
        "consumed_asset_events": [],
    }
    ids = {"id": "1", "dag_version_id": "2", "dag_id": dag_id, "task_id": task_id, "run_id": "r"}
    return {
        "ti": {**ids, "try_number": 1, "queue": "dagwire"},
        "dag_rel_path": file,
        "bundle_info": {"name": "dags-folder"},
        "start_date": NOW,
        "ti_context": {"dag_run": run, "max_tries": 0, **context},
        "sentry_integration": "",
        "type": "StartupDetails",
    }


def framed(*parts: object) -> bytes:
    payload = msgspec.msgpack.encode(parts)
    return len(payload).to_bytes(4) + payload


class FakeSupervisor:
    """Starts a script or bundle as Airflow does. After `finish`, attributes say what it did."""

    def __init__(self, folder: Path, script: Path = SERVED, **environment: str) -> None:
        self.requests: list[dict[str, Any]] = []
        self.records: list[dict[str, Any]] = []
        self.output = ""
        self._output_file = folder / "output"
        ignored = ("AIRFLOW", "_AIRFLOW", "PYTHON")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(ignored)}
        with (
            socket.create_server(("127.0.0.1", 0)) as comm,
            socket.create_server(("127.0.0.1", 0)) as logs,
            self._output_file.open("wb") as output,
        ):
            servers = {"comm": comm, "logs": logs}
            options = [f"--{k}=127.0.0.1:{s.getsockname()[1]}" for k, s in servers.items()]
            self.process = subprocess.Popen(
                [*([sys.executable] if script.suffix else []), str(script), *options],
                env={**inherited, **environment},
                stdout=output,
                stderr=output,
                process_group=0,
            )
            for server in servers.values():
                server.settimeout(PATIENCE)
            self.comm, self.logs = comm.accept()[0], logs.accept()[0]
        self.comm.settimeout(PATIENCE)
        self.comm.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def begin(self, body: Mapping[str, Any]) -> FakeSupervisor:
        self.comm.sendall(framed(0, body, None))
        return self

    def _read(self, size: int) -> bytes:
        data = b""
        with contextlib.suppress(ConnectionResetError):
            while len(data) < size and (piece := self.comm.recv(size - len(data))):
                data += piece
        return data

    def next_request(self) -> int | None:
        """Its id, or None once the runtime has hung up. The body is `requests[-1]`."""
        if not (header := self._read(4)):
            return None
        request_id, body = msgspec.msgpack.decode(self._read(int.from_bytes(header)))
        self.requests.append(body)
        return int(request_id)

    def reply(self, request_id: int | None, body: object = None, error: object = None) -> None:
        self.comm.sendall(framed(request_id, body, error))

    def finish(self) -> FakeSupervisor:
        """Acknowledge whatever else is asked, and wait for the process to end."""
        while self.comm.fileno() >= 0 and (request_id := self.next_request()):
            self.reply(request_id)
        self.process.wait(PATIENCE)
        if self.logs.fileno() >= 0:
            self.logs.settimeout(PATIENCE)
            with self.logs.makefile("rb") as lines:
                self.records = [json.loads(line) for line in lines]
        self.output = self._output_file.read_text()
        return self

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.comm.close()
        self.logs.close()

    @property
    def kinds(self) -> list[str]:
        return [request["type"] for request in self.requests]

    @property
    def state(self) -> str | None:
        return self.requests[-1].get("state") if self.requests else None

    @property
    def result(self) -> Any:
        pushed = (request for request in self.requests if request["type"] == "SetXCom")
        return next(request["value"] for request in pushed if request["key"] == "return_value")

    @property
    def log(self) -> str:
        return "\n".join(record["event"] for record in self.records)
