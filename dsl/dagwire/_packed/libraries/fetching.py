"""Fetches a bundle's libraries on a worker that does not have them yet."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from dagwire._execution.airflow_config import airflow_setting
from dagwire._packed.libraries.logins import (
    LibrariesError,
    Login,
    ask_airflow,
    login_in_environment,
)
from dagwire._packed.libraries.remote import Address, RemoteArchive

if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import BundleFile
    from dagwire._packed.protocol.wire import Wire


def fetch_libraries(bundle: BundleFile, destination: IO[bytes]) -> None:
    """Write the verified archive into `destination`. Raises LibrariesError."""
    if bundle.task_wire is None:
        raise LibrariesError("only a task fetches a bundle's libraries, and none has started")
    place, size, digest, _ = bundle.header["archives"]["libraries"]
    address = Address(*place)
    try:
        login = _login(bundle.task_wire, address.conn_id) if address.conn_id else None
        RemoteArchive(address, digest, size, login).download(destination)
    except LibrariesError as error:
        raise LibrariesError(f"cannot fetch this bundle's libraries: {error}") from None


def _login(wire: Wire, conn_id: str) -> Login:
    """Find the Connection as Airflow does, for which a secrets backend overrules the worker."""
    own = login_in_environment(conn_id)
    if own is None:
        return ask_airflow(wire, conn_id)
    if not airflow_setting("secrets", "backend", ""):
        return own
    try:
        served = ask_airflow(wire, conn_id)
    except LibrariesError:
        return own
    if _identity(own) != _identity(served):
        raise LibrariesError(
            f"Connection {conn_id!r} has one value in this worker's environment and another in "
            "Airflow, and a bundle cannot ask [secrets] backend which one counts: remove one"
        )
    return served


def _identity(login: Login) -> tuple[object, ...]:
    return login.user or "", login.password or "", login.extra
