"""Checks host keys and reads private keys for `sftp://`. By itself, fsspec trusts any server."""

from __future__ import annotations

import os
from contextlib import suppress
from io import StringIO

import paramiko


class KnownHostsOnly(paramiko.MissingHostKeyPolicy):
    """Accepts only the Connection's `host_key` or, without one, a key in `~/.ssh/known_hosts`."""

    def __init__(self, host_key: str | None) -> None:
        self._host_key = host_key

    def __repr__(self) -> str:  # fsspec shares a connection between paths with equal options.
        return f"KnownHostsOnly({self._host_key!r})"

    def missing_host_key(
        self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey
    ) -> None:
        if self._host_key:
            known = key.get_base64() in self._host_key.split()
        else:
            path = os.path.expanduser("~/.ssh/known_hosts")
            known = os.path.isfile(path) and paramiko.HostKeys(path).check(hostname, key)
        if not known:
            raise paramiko.SSHException(
                f"the {key.get_name()} host key of {hostname} is not the one that is known for it; "
                "check it, and put it in the Connection's extra as 'host_key' or in "
                "~/.ssh/known_hosts"
            )


def private_key(text: str, passphrase: str | None) -> paramiko.PKey:
    """Read a private key of any kind from its text."""
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        with suppress(paramiko.SSHException, ValueError):
            return kind.from_private_key(StringIO(text), passphrase)
    raise ValueError("the Connection's private_key cannot be read; check it and its passphrase")
