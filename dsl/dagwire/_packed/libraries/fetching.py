"""Fetches a bundle's libraries on a worker that does not have them yet."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from dagwire._packed.libraries.logins import LibrariesError, ask_airflow, login_in_environment
from dagwire._packed.libraries.remote import Address, RemoteArchive

if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import BundleFile


def fetch_libraries(bundle: BundleFile, destination: IO[bytes]) -> None:
    """Write the verified archive into `destination`. Raises LibrariesError."""
    if bundle.task_wire is None:
        raise LibrariesError("only a task fetches a bundle's libraries, and none has started")
    place, size, digest, _ = bundle.header["archives"]["libraries"]
    address = Address(*place)
    try:
        login = None
        if conn_id := address.conn_id:
            login = login_in_environment(conn_id) or ask_airflow(bundle.task_wire, conn_id)
        RemoteArchive(address, digest, size, login).download(destination)
    except LibrariesError as error:
        raise LibrariesError(f"cannot fetch this bundle's libraries: {error}") from None
