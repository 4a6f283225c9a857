"""Files and object stores as paths, with credentials from an Airflow Connection."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dagwire._execution.connection import Connection
from dagwire._execution.storage_options import storage_options, unusable_parts

if TYPE_CHECKING:
    from upath import UPath

# These drivers take any keyword and act on only those that they name.
_LENIENT_DRIVERS = ("gs", "gcs", "abfs", "abfss", "az")


def storage_driver(url: str) -> tuple[str, Any]:
    """Return the URL's protocol and fsspec's class for it. Raises ImportError or ValueError."""
    try:
        import fsspec  # type: ignore[import-untyped]
        import upath  # noqa: F401 - only to see that it is there
    except ImportError:
        raise ImportError(
            "client.storage() needs universal-pathlib: install dagwire with its 'storage' extra, "
            "or add universal-pathlib to the project's dependencies"
        ) from None
    if not isinstance(url, str) or not url.strip():
        raise ValueError(f"client.storage() needs a URL or a path, as text, not {url!r}")

    protocol = fsspec.core.split_protocol(url)[0] or "file"
    try:
        return protocol, fsspec.get_filesystem_class(protocol)
    except ImportError as error:
        raise ImportError(f"no driver for {protocol}:// is installed: {error}") from None
    except ValueError:
        raise ValueError(f"client.storage() knows no store called {protocol}://") from None


def open_storage(url: str, connection: Connection | None) -> UPath:
    """Return the path for a URL, set up to connect as the Connection says."""
    protocol, driver = storage_driver(url)
    from upath import UPath

    connection = connection or Connection()
    options = storage_options(protocol, connection)
    if protocol in _LENIENT_DRIVERS:
        known = inspect.signature(driver.__init__).parameters
        if unknown := sorted(options.keys() - known.keys()):
            raise unusable_parts(connection, protocol, unknown)
    _check_host(url, connection, options)
    # Airflow's `fs` Connection names the folder that relative paths start from.
    base = [options.pop("path")] if "path" in options and "://" not in url else []
    path: UPath = UPath(*base, url, **options)
    return path


def _check_host(url: str, connection: Connection, options: dict[str, Any]) -> None:
    named = urlsplit(url).hostname if "host" in options else None
    if named and named != options["host"].lower():
        raise ValueError(
            f"the URL names the host {named!r}, but Connection {connection.conn_id!r} is for "
            f"{options['host']!r}; use a Connection for that host"
        )
