"""Authorises requests to Azure Blob Storage, with a SAS token or the account's key."""

from __future__ import annotations

import base64
import hmac
import re
from email.utils import formatdate
from urllib.parse import quote, urlsplit

from dagwire._packed.libraries.logins import LibrariesError, Login

_API_VERSION = "2021-12-02"  # It takes up to 5,000 MiB in one request.


class AzureContainer:
    """One container, in the account that the Connection names."""

    def __init__(self, name: str, login: Login | None) -> None:
        extra = login.extra if login else {}
        host = (login and login.host) or ""
        self._token = extra.get("sas_token", "").rpartition("?")[2]
        keys = extra.get("shared_access_key"), extra.get("account_key"), login and login.password
        self._key = next(filter(None, keys), "")
        first_label = (urlsplit(host).netloc or host).partition(".")[0]
        self._account = (login and login.user) or first_label
        is_other = extra.get("tenant_id") or extra.get("connection_string")
        if is_other or not (self._account and (self._token or self._key)):
            raise LibrariesError(
                "Azure needs a Connection, as in abfs://CONN_ID@container, with the account's name "
                "and its key or a sas_token, and with no tenant_id or connection_string"
            )
        if not self._token and not re.fullmatch(r"([\w+/]{4})*([\w+/]{2}[\w+/=]=)?\s*", self._key):
            raise LibrariesError(
                "the Connection's key is not an Azure account key, which is base64"
            )
        host = host if "." in host else f"{host or self._account}.blob.core.windows.net"
        server = host if "://" in host else f"https://{host}"
        self._url = f"{server.replace('.dfs.', '.blob.').rstrip('/')}/{name}"

    def sign(self, key: str, upload_size: int | None) -> tuple[str, dict[str, str]]:
        """Return the URL and the headers to read one blob, or to write one of this size."""
        url = f"{self._url}/{quote(key)}"
        headers = {"x-ms-blob-type": "BlockBlob"} if upload_size else {}
        headers |= {"x-ms-date": formatdate(usegmt=True), "x-ms-version": _API_VERSION}
        if self._token:
            return f"{url}?{self._token}", headers
        # The method, and then eleven standard headers in Azure's order. We send two at most.
        lines = ["GET", *[""] * 11]
        if upload_size:
            lines[0], lines[3], lines[5] = "PUT", str(upload_size), "application/zip"
        lines += [f"{name}:{value}" for name, value in headers.items()]
        lines.append(f"/{self._account}{urlsplit(url).path}")
        signature = hmac.digest(base64.b64decode(self._key), "\n".join(lines).encode(), "sha256")
        signed = f"SharedKey {self._account}:{base64.b64encode(signature).decode()}"
        return url, headers | {"Authorization": signed}
