"""Variables and Connections, found where Airflow's own task runner would find them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from dagwire._execution.airflow_config import airflow_setting, secret_in_environment
from dagwire._execution.connection import Connection, connection_from_airflow
from dagwire._execution.services import Secrets
from dagwire._memory.supplied import connection_from
from dagwire._packed.protocol.channel import Channel
from dagwire._packed.protocol.startup import StartupDetails
from dagwire._packed.task.cluster import refuse_two_secrets, refuse_worker_secrets
from dagwire_generated import messages

T = TypeVar("T")


class SupervisorSecrets(Secrets):
    """Reads Variables and Connections, and has secrets masked in the task log.

    Airflow looks in the secrets backend, then in the worker's environment, and then asks its API
    server. The supervisor only does the last, and that server has the backend too.
    """

    def __init__(self, channel: Channel, details: StartupDetails) -> None:
        self._channel = channel
        self._is_stub = details.is_stub
        self._team = details.ti_context.dag_run.team_name

    def get_variable(self, key: str) -> str | None:
        refuse_worker_secrets(self._is_stub)
        own = secret_in_environment("VAR", key, self._team)
        if own is not None and not _has_backend():
            return own
        found = self._channel.find(messages.GetVariable(key=key), messages.VariableResult)
        return self._either(f"Variable {key!r}", own, None if found is None else found.value)

    def set_variable(self, key: str, value: str, description: str | None) -> None:
        self._channel.send(messages.PutVariable(key=key, value=value, description=description))

    def delete_variable(self, key: str) -> None:
        self._channel.send(messages.DeleteVariable(key=key))

    def get_connection(self, conn_id: str) -> Connection | None:
        refuse_worker_secrets(self._is_stub)
        own = None
        if text := secret_in_environment("CONN", conn_id, self._team):
            own = connection_from(conn_id, text)
            if not _has_backend():
                return own
        request = messages.GetConnection(conn_id=conn_id)
        found = self._channel.find(request, messages.ConnectionResult)
        served = None if found is None else connection_from_airflow(found)
        if own and served and same_connection(own, served):
            return served
        return self._either(f"Connection {conn_id!r}", own, served)

    def mask(self, secrets: Sequence[str]) -> None:
        self._channel.send(messages.MaskSecret(value=list(secrets)))

    def _either(self, name: str, own: T | None, served: T | None) -> T | None:
        """Return the one value. The server does not say whether its own is from the backend."""
        if own is not None and served is not None and own != served:
            refuse_two_secrets(name, self._is_stub)
        return served if own is None else own


def _has_backend() -> bool:
    return bool(airflow_setting("secrets", "backend", ""))


def same_connection(one: Any, other: Any) -> bool:
    """Return whether two Connections, dagwire's or Airflow's, connect in the same way."""
    return _meaning(one) == _meaning(other)


def _meaning(connection: Connection) -> list[object]:
    """Return a Connection's fields without what differs between two parsers of the same text."""
    try:
        extra: object = connection.extra_dejson
    except ValueError:
        extra = connection.extra
    names = ("conn_type", "schema", "login", "password", "port")
    return [extra, (connection.host or "").lower(), *(getattr(connection, n) or "" for n in names)]
