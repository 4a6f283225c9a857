"""An Airflow Connection."""

from __future__ import annotations

from base64 import b64encode
from typing import Any

import msgspec

from dagwire._execution.secrets import is_sensitive, secrets_within


class Connection(msgspec.Struct, frozen=True):
    """An Airflow Connection, from `client.get_connection`. Its repr leaves out the secrets."""

    __dagwire_secret__ = True  # So that it is never stored as a result.

    conn_id: str = ""
    conn_type: str | None = None
    host: str | None = None
    schema: str | None = None
    login: str | None = None
    password: str | None = None
    port: int | None = None
    extra: str | None = None
    """JSON text, as Airflow stores it; `extra_dejson` is the parsed form."""

    @property
    def extra_dejson(self) -> dict[str, Any]:
        """The extra, parsed."""
        try:
            return msgspec.json.decode(self.extra or "{}", type=dict[str, Any])
        except msgspec.DecodeError:
            raise ValueError(
                f"the extra of Connection {self.conn_id!r} is not a JSON object"
            ) from None

    def __repr__(self) -> str:
        return f"Connection({self.conn_id!r}, conn_type={self.conn_type!r}, host={self.host!r})"


def connection_from_airflow(found: object) -> Connection:
    """Convert any of Airflow's records of a Connection, which all name these fields alike."""
    return Connection(**{name: getattr(found, name) for name in Connection.__struct_fields__})


def secrets_of(connection: Connection) -> list[str]:
    """Return the password, also as HTTP's basic login sends it, and the secrets in the extra."""
    found = list(secrets_within(connection.host))
    if connection.password:
        found.append(connection.password)
    if connection.password and connection.login:
        login = f"{connection.login}:{connection.password}".encode(errors="replace")
        found.append(b64encode(login).decode())
    try:
        return found + list(secrets_within(connection.extra_dejson))
    except ValueError:  # Not JSON, so there is no telling which part is the secret.
        extra = connection.extra or ""
        return [*found, extra] if is_sensitive(extra) else found
