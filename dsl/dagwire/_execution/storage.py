"""Files and object stores as paths, with credentials from an Airflow Connection."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

if TYPE_CHECKING:
    from upath import UPath

    from dagwire._execution.connection import Connection


class _Dialect(NamedTuple):
    """What an fsspec file system calls the parts of a Connection. A dot nests an option."""

    fields: dict[str, str]
    extras: dict[str, str]


_S3 = _Dialect(
    {"login": "key", "password": "secret"},
    {
        "aws_access_key_id": "key",
        "aws_secret_access_key": "secret",
        "aws_session_token": "token",
        "profile_name": "profile",
        "region_name": "client_kwargs.region_name",
        "verify": "client_kwargs.verify",
    },
)
_GOOGLE = _Dialect({}, {"key_path": "token", "keyfile_dict": "token"})
_AZURE = _Dialect({"login": "account_name", "password": "account_key"}, {})
_SERVER = _Dialect(
    {"login": "username", "password": "password", "host": "host", "port": "port"}, {}
)
_DIALECTS = {
    **dict.fromkeys(("s3", "s3a"), _S3),
    **dict.fromkeys(("gs", "gcs"), _GOOGLE),
    **dict.fromkeys(("abfs", "abfss", "az"), _AZURE),
    **dict.fromkeys(("ftp", "sftp", "ssh", "smb"), _SERVER),
}
# Only a provider's hook can act on these. Dropping one would connect as somebody else.
_CHANGES_IDENTITY = ("role_arn", "assume_role_method", "impersonation_chain", "key_secret_name")


def open_storage(url: str, connection: Connection | None) -> UPath:
    try:
        import fsspec  # type: ignore[import-untyped]
        from upath import UPath
    except ImportError:
        raise ImportError(
            "client.storage() needs universal-pathlib: install dagwire with its 'storage' extra, "
            "or add universal-pathlib to the project's dependencies"
        ) from None
    if not isinstance(url, str) or not url.strip():
        raise ValueError(f"client.storage() needs a URL or a path, as text, not {url!r}")

    protocol = fsspec.core.split_protocol(url)[0] or "file"
    try:
        fsspec.get_filesystem_class(protocol)
    except ImportError as error:
        raise ImportError(f"no driver for {protocol}:// is installed: {error}") from None
    except ValueError:
        raise ValueError(f"client.storage() knows no store called {protocol}://") from None
    options = storage_options(protocol, connection) if connection else {}
    # Airflow's `fs` Connection names the folder that relative paths start from.
    base = [options.pop("path")] if "path" in options and "://" not in url else []
    path: UPath = UPath(*base, url, **options)
    return path


def storage_options(protocol: str, connection: Connection) -> dict[str, Any]:
    """Keys of `extra` that have no Airflow meaning go to the file system as they are."""
    dialect = _DIALECTS.get(protocol, _Dialect({}, {}))
    extra = {
        key: value for key, value in connection.extra_dejson.items() if value not in ("", None)
    }
    fields = {
        name: value
        for name in ("login", "password", "host", "port")
        if (value := getattr(connection, name))
    }
    if unusable := [
        *(name for name in fields if name not in dialect.fields),
        *(key for key in _CHANGES_IDENTITY if key in extra),
    ]:
        hint = "; an endpoint goes in its extra, as 'endpoint_url'" if dialect is _S3 else ""
        raise ValueError(
            f"client.storage() cannot use the {' or '.join(unusable)} of Connection "
            f"{connection.conn_id!r} for {protocol}://{hint if 'host' in unusable else ''}"
        )

    options = {key: value for key, value in extra.items() if key not in dialect.extras}
    for key in extra.keys() & dialect.extras.keys():
        outer, _, name = dialect.extras[key].rpartition(".")
        (options.setdefault(outer, {}) if outer else options)[name] = extra[key]
    if isinstance(extra.get("keyfile_dict"), str):  # Airflow's form stores it as JSON text.
        options["token"] = msgspec.json.decode(extra["keyfile_dict"])
    return options | {dialect.fields[name]: value for name, value in fields.items()}
