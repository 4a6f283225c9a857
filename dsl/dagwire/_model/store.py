"""Where a Dag keeps the tables and files that cross its edges."""

from __future__ import annotations

import os
from urllib.parse import urlsplit

from msgspec import Struct

from dagwire._model.inputs import Variable
from dagwire._model.refs import Ref


class Store(Struct, frozen=True):
    """A folder or a bucket that every worker can reach, for the tables and files on edges.

    `url` is text, or `variable(...)`. `conn_id` names the Connection that has the credentials.
    """

    url: str | os.PathLike[str] | Ref[str]
    conn_id: str | None = None


class StorePlan(Struct, frozen=True):
    """A `Store` that has been checked, as plain data."""

    url: str | Variable
    conn_id: str | None = None


def url_fault(url: str) -> str | None:
    """Return what is wrong with a store's URL, in words that do not quote it."""
    if "://" not in url:
        return (
            None
            if os.path.isabs(url)
            else 'must be a URL such as "s3://lake/dagwire", or an absolute path'
        )
    try:
        parts = urlsplit(url)
    except ValueError:
        return "is not a valid URL"
    if parts.password or parts.query or parts.fragment:
        return "goes into XComs, so it cannot hold a password, ? or #; use conn_id= for credentials"
    if parts.scheme == "memory":
        return (
            "is in one process's memory, which no other task can reach; a local run needs no store"
        )
    if parts.scheme == "file" and parts.netloc:
        return "must have three slashes after file:"
    return None
