"""Authorises requests to Google Cloud Storage."""

from __future__ import annotations

import json
import os
import sys
from urllib.parse import quote

from dagwire._packed.libraries.logins import LibrariesError, Login, ask_python

_KEYS = ("keyfile_dict", "key_path")
_HARMLESS = ("project", "num_retries", "scope")
_OLD_PREFIX = "extra__google_cloud_platform__"
# Keys, metadata servers and federation are google-auth's work, as roles are botocore's for S3.
_ASK_GOOGLE_AUTH = """
import json, sys, google.auth
from google.auth.transport.requests import Request
from google.oauth2.service_account import Credentials
given = json.load(sys.stdin)
scopes = ["https://www.googleapis.com/auth/devstorage.read_write"]
if key := given.get("keyfile_dict"):
    key = json.loads(key) if isinstance(key, str) else key
    found = Credentials.from_service_account_info(key, scopes=scopes)
elif path := given.get("key_path"):
    found = Credentials.from_service_account_file(path, scopes=scopes)
else:
    found, _ = google.auth.default(scopes)
found.refresh(Request())
print(json.dumps(found.token))
"""


class GoogleBucket:
    """One bucket, with the Connection's service account or else this machine's identity."""

    def __init__(self, name: str, login: Login | None) -> None:
        given = login.extra.items() if login else ()
        extra = {key.removeprefix(_OLD_PREFIX): value for key, value in given if value}
        # With these, the provider could log in as another identity than dagwire would.
        if unknown := sorted(extra.keys() - {*_KEYS, *_HARMLESS}):
            message = f"a Connection with {unknown[0]} cannot be used: give it a key, or nothing"
            raise LibrariesError(message)
        self._token = ask_python(_ASK_GOOGLE_AUTH, json.dumps(extra))
        if not self._token:
            raise LibrariesError(
                f"Google gave no token: {sys.executable} needs google-auth and requests, and "
                "a Connection with a key, as in gs://CONN_ID@bucket, or default credentials"
            )
        server = os.environ.get("STORAGE_EMULATOR_HOST") or "https://storage.googleapis.com"
        self._url = f"{server.rstrip('/')}/{name}"

    def sign(self, key: str) -> tuple[str, dict[str, str]]:
        """Return the URL and the headers for a request about one object."""
        return f"{self._url}/{quote(key)}", {"Authorization": f"Bearer {self._token}"}
