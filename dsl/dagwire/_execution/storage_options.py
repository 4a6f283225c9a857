"""Turns an Airflow Connection into the options of an fsspec file system.

Each store reads a Connection as its Airflow provider does. What only a provider's hook can act on
is refused, because dropping it would connect as somebody else.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit

from dagwire._execution.connection import Connection

DriverOptions = dict[str, Any]

_PREFIX = re.compile(r"extra__\w+?__")
"""Older versions of Airflow's form put this before each key of the extra."""
_HOOK_ONLY = (
    *("role_arn", "assume_role_method", "session_kwargs", "service_config", "s3_config_file"),
    *("impersonation_chain", "key_secret_name", "credential_config_file", "idp_issuer_url"),
    *("managed_identity_client_id", "workload_identity_client_id", "workload_identity_tenant_id"),
    *("client_secret_auth_config", "allow_host_key_change"),
)
_AWS_NAMES = {
    "aws_access_key_id": "key",
    "aws_secret_access_key": "secret",
    "aws_session_token": "token",
    "profile_name": "profile",
}


def storage_options(protocol: str, connection: Connection) -> DriverOptions:
    """Return the driver's options. Keys of `extra` with no meaning in Airflow go as they are."""
    written = {k: v for k, v in connection.extra_dejson.items() if v not in ("", None)}
    extra = {_PREFIX.sub("", key): value for key, value in written.items()}
    # If a key is written both with and without its prefix, the one without wins.
    extra |= {key: value for key, value in written.items() if key in extra}
    fields = {
        name: value
        for name in ("login", "password", "host", "port")
        if (value := getattr(connection, name))
    }
    if hook_only := [
        key for key in _HOOK_ONLY if extra.pop(key, None) not in (None, False, "false")
    ]:
        raise unusable_parts(connection, protocol, hook_only)
    options = _READERS.get(protocol, lambda fields, extra: extra)(fields, extra)
    if fields:  # Each reader removes the fields that it uses, so these are unused.
        raise unusable_parts(connection, protocol, fields)
    return options


def unusable_parts(connection: Connection, protocol: str, names: Iterable[str]) -> ValueError:
    """Return the error for parts of a Connection that a store cannot act on."""
    names = list(names)
    fix = "remove it, or use the provider's hook"
    if "host" in names and _READERS.get(protocol) is _s3:
        fix = "an endpoint goes in its extra, as 'endpoint_url'"
    return ValueError(
        f"client.storage() cannot use the {' or '.join(names)} of Connection "
        f"{connection.conn_id!r} for {protocol}://; {fix}"
    )


def _taken(source: DriverOptions, names: dict[str, str]) -> DriverOptions:
    """Remove these keys from `source`, and return their values under their new names."""
    return {new: source.pop(old) for old, new in names.items() if old in source}


def _is_true(value: object) -> bool:
    return str(value).lower() == "true"


def _s3(fields: DriverOptions, extra: DriverOptions) -> DriverOptions:
    options = _taken(extra, _AWS_NAMES) | _taken(fields, {"login": "key", "password": "secret"})
    if client := _taken(extra, {"region_name": "region_name", "verify": "verify"}):
        options["client_kwargs"] = extra.pop("client_kwargs", {}) | client
    return extra | options


def _google(fields: DriverOptions, extra: DriverOptions) -> DriverOptions:
    extra.pop("num_retries", None)  # Airflow's form always writes it, and its own storage skips it.
    options = _taken(extra, {"key_path": "token", "keyfile_dict": "token"})
    if isinstance(token := options.get("token"), str) and token.lstrip().startswith("{"):
        options["token"] = json.loads(token)
    if _is_true(extra.pop("is_anonymous", False)):
        options["token"] = "anon"
    for key in [key for key in extra if key.startswith("gcs.")]:
        name = key.removeprefix("gcs.").replace("-", "_")
        spelled = {"endpoint": "endpoint_url", "default_bucket_location": "default_location"}
        value = extra.pop(key)
        options[spelled.get(name, name)] = _is_true(value) if name == "version_aware" else value
    return extra | options


def _azure(fields: DriverOptions, extra: DriverOptions) -> DriverOptions:
    if "connection_string" in extra:  # As in the provider, it replaces everything else.
        fields.clear()
        return {"connection_string": extra["connection_string"]}
    if "tenant_id" in extra:
        options = _taken(fields, {"login": "client_id", "password": "client_secret"})
    else:
        options = _taken(fields, {"login": "account_name", "password": "account_key"})
    if host := fields.pop("host", None):
        address = urlsplit(host).netloc or host
        options["account_name"] = address.partition(".")[0]
        if "." in address:
            options["account_host"] = address
    return options | _taken(extra, {"shared_access_key": "account_key"}) | extra


def _server(fields: DriverOptions, extra: DriverOptions) -> DriverOptions:
    names = {"login": "username", "password": "password", "host": "host", "port": "port"}
    return extra | _taken(fields, names)


def _ssh(fields: DriverOptions, extra: DriverOptions) -> DriverOptions:
    from dagwire._execution import ssh  # It needs paramiko, which is optional.

    names = {"key_file": "key_filename", "private_key_passphrase": "passphrase"}
    options = _taken(extra, names | {"conn_timeout": "timeout"})
    if "timeout" in options:
        options["timeout"] = float(options["timeout"])
    if "private_key" in extra:
        options["pkey"] = ssh.private_key(extra.pop("private_key"), options.pop("passphrase", None))
    options |= {
        key: _is_true(extra.pop(key)) for key in ("compress", "look_for_keys") if key in extra
    }
    unchecked = _is_true(extra.pop("no_host_key_check", False))
    host_key = extra.pop("host_key", None)
    if host_key or not unchecked:
        options["host_key_policy"] = ssh.KnownHostsOnly(host_key)
    return options | _server(fields, extra)


_READERS: dict[str, Callable[[DriverOptions, DriverOptions], DriverOptions]] = {
    **dict.fromkeys(("s3", "s3a"), _s3),
    **dict.fromkeys(("gs", "gcs"), _google),
    **dict.fromkeys(("abfs", "abfss", "az"), _azure),
    **dict.fromkeys(("ftp", "smb"), _server),
    **dict.fromkeys(("sftp", "ssh"), _ssh),
}
