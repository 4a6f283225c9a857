"""`pack --libraries`: puts the libraries' archive where the workers fetch it."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dagwire._execution.airflow_config import secret_in_environment
from dagwire._packed.libraries.logins import LibrariesError, login_in_environment
from dagwire._packed.libraries.remote import Address, NotThereError, RemoteArchive
from dagwire._problems import DagError, Problem
from dagwire_codegen.files import write_atomically

_SCHEMES = ("s3", "gs", "abfs", "https", "http")
_OTHER_NAMES = {"gcs": "gs", **dict.fromkeys(("az", "abfss", "wasb", "wasbs"), "abfs")}


def parse_store(text: str) -> Address:
    """Read `--libraries`. Raises ValueError, which never quotes the text: it may hold a secret."""
    if not text.strip():
        raise ValueError("give a folder or a URL")
    if "://" not in text:
        return Address(os.path.abspath(os.path.expanduser(text)))
    url = urlsplit(text)
    if url.scheme == "file" and url.netloc in ("", "localhost"):
        return Address(os.path.abspath(unquote(url.path)))
    url = url._replace(scheme=_OTHER_NAMES.get(url.scheme, url.scheme))
    if url.scheme not in _SCHEMES:
        raise ValueError("give a folder, or an s3://, gs://, abfs:// or https:// address")
    conn_id, _, host = url.netloc.rpartition("@")
    is_plain = re.fullmatch(r"([\w.-]+|\[[\da-f:]+\])(:\d+)?", host) and "@" not in url.path
    if ":" in conn_id or url.query or url.fragment or not is_plain:
        raise ValueError(
            "the address is written into the bundle, so it takes no password or query: keep them "
            f"in a Connection, and name it as in {url.scheme}://CONN_ID@host/path"
        )
    if url.scheme == "abfs" and ("." in host or not conn_id):
        raise ValueError("write abfs://CONN_ID@container/path: the Connection names the account")
    # Without this, a token in the place of the Connection's name would reach the bundle.
    if conn_id and not secret_in_environment("CONN", conn_id):
        raise ValueError(
            "the name before '@' is a Connection: give pack its own credentials for the store "
            "in AIRFLOW_CONN_<NAME>, or '{}' there to use this machine's identity"
        )
    return Address(f"{url.scheme}://{host}{url.path}", conn_id or None)


def publish(store: Address, data: bytes, digest: str) -> tuple[Address, bool]:
    """Make sure that the store has the archive. Returns its address, and whether it was written.

    It is read back as a worker will read it. Raises DagError.
    """
    address = store._replace(url=f"{store.url.rstrip('/')}/dagwire-libraries-{digest}.zip")
    try:
        login = login_in_environment(store.conn_id) if store.conn_id else None
        remote = RemoteArchive(address, digest, len(data), login)
        with tempfile.TemporaryFile() as copy:
            try:
                remote.download(copy)
            except NotThereError:
                _write(remote, data)
                remote.download(copy)
                return remote.address, True
        return remote.address, False
    except LibrariesError as error:
        raise DagError([Problem(f"--libraries: {error}")]) from None


def _write(remote: RemoteArchive, data: bytes) -> None:
    if not remote.address.url.startswith("/"):
        remote.upload(data)
        return
    file = Path(remote.address.url)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LibrariesError(f"cannot create {file.parent}: {error.strerror}") from None
    write_atomically(file, data)
