"""One archive of libraries in a folder, on a server or in a cloud, for `pack` and workers."""

from __future__ import annotations

import base64
import hashlib
import re
import time
from collections.abc import Callable
from http.client import HTTPException
from typing import IO, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import Request, urlopen

from dagwire._packed.libraries.azure import AzureContainer
from dagwire._packed.libraries.google import GoogleBucket
from dagwire._packed.libraries.logins import LibrariesError, Login
from dagwire._packed.libraries.s3 import Bucket

_CHUNK = 1 << 20
_SILENCE_SECONDS = 60
_PAUSES = (0.5, 2, None)
"""Seconds to wait after each failed try."""
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class NotThereError(LibrariesError):
    """The archive is missing, altered, or hidden from this identity."""


class Address(NamedTuple):
    """Where an archive is. A bundle's header holds this, so it has no credential."""

    url: str
    """A path, or an http, https, s3, gs or abfs URL."""
    conn_id: str | None = None
    endpoint: str | None = None
    """Only for an S3 store that is not Amazon's."""


class RemoteArchive:
    """Downloads and uploads the archive that has this SHA-256 and size."""

    def __init__(self, address: Address, digest: str, size: int, login: Login | None) -> None:
        self._url, self._digest, self._size, self._login = address.url, digest, size, login
        scheme, _, rest = address.url.partition("://")
        name, _, self._key = rest.partition("/")
        self._bucket = Bucket(name, login, address.endpoint) if scheme == "s3" else None
        self._google = GoogleBucket(name, login) if scheme == "gs" else None
        self._azure = AzureContainer(name, login) if scheme == "abfs" else None
        self.address = address._replace(endpoint=self._bucket.endpoint if self._bucket else None)

    def download(self, destination: IO[bytes]) -> None:
        """Write the archive into an empty file, and verify it. Raises LibrariesError."""

        def copy() -> None:
            destination.seek(0)
            destination.truncate()
            seen = hashlib.sha256()
            is_file = self._url.startswith("/")
            with open(self._url, "rb") if is_file else self._request("GET", None) as source:
                while destination.tell() <= self._size and (chunk := source.read(_CHUNK)):
                    seen.update(chunk)
                    destination.write(chunk)
                if destination.tell() < self._size and getattr(source, "length", None):
                    raise ConnectionError("the server stopped sending")
            if seen.hexdigest() != self._digest:
                raise NotThereError(
                    f"{self._url} was altered: its SHA-256 does not match; run `dagwire pack` "
                    "again to restore it"
                )

        self._with_retries("read", copy)

    def upload(self, data: bytes) -> None:
        """Send the archive to a server or to a cloud. Raises LibrariesError."""
        self._with_retries("write", lambda: self._request("PUT", data).close())

    def _with_retries(self, verb: str, action: Callable[[], None]) -> None:
        for pause in _PAUSES:
            try:
                action()
                return
            except FileNotFoundError:
                raise NotThereError(f"{self._url} does not exist on this machine") from None
            except HTTPError as error:
                error.close()
                cause = f"the server answered {error.code} {error.reason}"
                region = error.headers.get("x-amz-bucket-region", "")
                if (
                    self._bucket
                    and re.fullmatch(r"[\w-]+", region)
                    and region != self._bucket.region
                ):
                    self._bucket.region = region
                elif error.code not in _PASSING_STATUSES:
                    # S3 answers 403 for a missing object to whoever may not list the bucket.
                    kind = NotThereError if error.code in (403, 404) else LibrariesError
                    raise kind(f"cannot {verb} {self._url}: {cause}") from None
            except OSError as error:
                cause = str(getattr(error, "reason", error))
            except (HTTPException, ValueError) as error:  # Their text can quote a header or a URL.
                cause = f"the request failed with {type(error).__name__}"
            time.sleep(pause or 0)
        raise LibrariesError(f"cannot {verb} {self._url}: {cause}")

    def _request(self, method: str, data: bytes | None) -> IO[bytes]:
        if self._bucket:
            body_digest = self._digest if data else hashlib.sha256().hexdigest()
            url, headers = self._bucket.sign(method, self._key, body_digest)
        elif self._google:
            url, headers = self._google.sign(self._key)
        elif self._azure:
            url, headers = self._azure.sign(self._key, len(data) if data else None)
        else:
            url, headers = _with_login(self._url, self._login)
        request = Request(
            url, data, {"Content-Type": "application/zip"} if data else {}, method=method
        )
        for name, value in headers.items():
            request.add_unredirected_header(name, value)  # A redirect may lead to another host.
        response: IO[bytes] = urlopen(request, timeout=_SILENCE_SECONDS)
        return response


def _with_login(url: str, login: Login | None) -> tuple[str, dict[str, str]]:
    """Return the URL and the headers that carry a Connection's credentials to a web server."""
    parts = urlsplit(url)
    url = parts._replace(path=quote(unquote(parts.path))).geturl()
    if login is None:
        return url, {}
    if token := login.extra.get("sas_token"):  # Azure Blob Storage.
        return f"{url}?{token.rpartition('?')[2]}", {"x-ms-blob-type": "BlockBlob"}
    if not login.password:
        raise LibrariesError("the Connection has neither a password nor a sas_token")
    if not login.user:
        return url, {"Authorization": f"Bearer {login.password}"}
    pair = base64.b64encode(f"{login.user}:{login.password}".encode()).decode()
    return url, {"Authorization": f"Basic {pair}"}
