"""The credentials for a store, and how a worker asks Airflow for them before it has libraries."""

from __future__ import annotations

import io
import json
import subprocess
import sys
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from dagwire._execution.airflow_config import secret_in_environment
from dagwire._packed.protocol.frames import ProtocolError
from dagwire._packed.protocol.parse import packed_map, packed_text, unpacked
from dagwire._packed.protocol.wire import Wire

_PATIENCE_SECONDS = 60


class LibrariesError(Exception):
    """The libraries cannot be fetched or stored. The message holds no credential."""

    plain = True


class Login(NamedTuple):
    """The parts of an Airflow Connection that open a store."""

    user: str | None
    password: str | None
    extra: dict[str, Any]
    host: str | None = None

    def __repr__(self) -> str:
        return "Login(...)"


def login_from(conn_id: str, fields: dict[str, Any]) -> Login:
    """Convert a Connection's fields, in which the extra may be JSON text."""
    extra = fields.get("extra") or {}
    try:
        extra = dict(json.loads(extra) if isinstance(extra, str) else extra)
    except (TypeError, ValueError):
        raise LibrariesError(f"the extra of Connection {conn_id!r} is not a JSON object") from None
    return Login(fields.get("login"), fields.get("password"), extra, fields.get("host"))


def login_in_environment(conn_id: str) -> Login | None:
    """Read a Connection from `AIRFLOW_CONN_*`, in either of Airflow's two forms."""
    text = (secret_in_environment("CONN", conn_id) or "").strip()
    if not text:
        return None
    try:
        if text.startswith("{"):
            return login_from(conn_id, json.loads(text))
        url = urlsplit(text)
    except ValueError:
        raise LibrariesError(f"AIRFLOW_CONN_{conn_id.upper()} is neither JSON nor a URI") from None
    query = dict(parse_qsl(url.query))
    fields = {"login": unquote(url.username or ""), "password": unquote(url.password or "")}
    fields["host"] = unquote(url.netloc.rpartition("@")[2])
    return login_from(conn_id, {**fields, "extra": query.get("__extra__", query)})


def ask_airflow(wire: Wire, conn_id: str) -> Login:
    """Ask the task's supervisor for a Connection."""
    request = {"type": packed_text("GetConnection"), "conn_id": packed_text(conn_id)}
    wire.send(b"\x92\x01" + packed_map(request))
    try:  # msgspec is among the libraries, so it is not here yet.
        _, body, *errors = unpacked(io.BytesIO(wire.receive()), levels=20)
    except ValueError as error:
        raise ProtocolError(f"the supervisor's Connection cannot be read: {error}") from None
    if not body or body.get("type") != "ConnectionResult":
        cause = (body or next(iter(errors), None) or {}).get("error")
        raise LibrariesError(f"Airflow did not give the Connection {conn_id!r} ({cause})")
    return login_from(conn_id, body)


def ask_python(program: str, given: str = "") -> Any:
    """Run a program with the packages of this machine's Python. Return its JSON, or None.

    A cloud's own library is far too large for a small bundle, but Airflow's Python often has it.
    What the program says about a failure is dropped, since it could quote a credential.
    """
    try:
        asked = subprocess.run(
            [sys.executable, "-I", "-c", program],
            input=given.encode(),
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
        return json.loads(asked.stdout)
    except (subprocess.TimeoutExpired, ValueError):
        return None
