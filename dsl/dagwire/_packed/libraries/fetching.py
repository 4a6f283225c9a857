"""Fetches a bundle's libraries on a worker that does not have them yet."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from dagwire._packed.libraries.logins import LibrariesError, ask_airflow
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
        login = ask_airflow(bundle.task_wire, address.conn_id) if address.conn_id else None
        RemoteArchive(address, digest, size, login).download(destination)
    except LibrariesError as error:
        raise LibrariesError(f"cannot fetch this bundle's libraries: {error}") from None
