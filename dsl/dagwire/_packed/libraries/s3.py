"""Signs requests to S3, and to stores that speak its protocol, with AWS Signature Version 4."""

from __future__ import annotations

import hashlib
import hmac
import os
import sys
import time
from urllib.parse import quote, urlsplit

from dagwire._packed.libraries.logins import LibrariesError, Login, ask_python

# With these, the Amazon provider would log in as another identity than the Connection's keys give.
_OTHER_IDENTITIES = ("role_arn", "profile_name", "assume_role_method")
# Roles, profiles and single sign-on are botocore's work.
_ASK_BOTOCORE = """
import json, botocore.session
found = botocore.session.get_session().get_credentials()
print(json.dumps(found and tuple(found.get_frozen_credentials())[:3]))
"""


class Bucket:
    """One bucket, with the identity that this machine uses for it."""

    def __init__(self, name: str, login: Login | None, endpoint: str | None) -> None:
        """Take the endpoint from the Connection, or else the machine, or else what `pack` used."""
        extra = login.extra if login else {}
        self._name = name
        self._keys = _connection_keys(login) or _machine_keys()
        own = extra.get("service_config", {}).get("s3", {}).get("endpoint_url")
        named = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
        self.endpoint: str | None = own or extra.get("endpoint_url") or named or endpoint
        if "@" in (self.endpoint or ""):
            raise LibrariesError("the S3 endpoint must not hold a login")
        region = extra.get("region_name") or _variable("AWS_REGION", "AWS_DEFAULT_REGION")
        self.region: str = region or "us-east-1"

    def sign(self, method: str, key: str, body_digest: str) -> tuple[str, dict[str, str]]:
        """Return the URL and the headers for a request about one object."""
        access_key, secret, token = self._keys
        suffix = ".cn" if self.region.startswith("cn-") else ""
        endpoint = self.endpoint or f"https://s3.{self.region}.amazonaws.com{suffix}"
        url = urlsplit(f"{endpoint.rstrip('/')}/{self._name}/{quote(key)}")
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": url.netloc, "x-amz-content-sha256": body_digest, "x-amz-date": now}
        if token:
            headers["x-amz-security-token"] = token
        names = ";".join(headers)
        lines = [f"{name}:{value}" for name, value in headers.items()]
        request = "\n".join([method, url.path, "", *lines, "", names, body_digest])
        scope = f"{now[:8]}/{self.region}/s3/aws4_request"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = f"AWS4{secret}".encode()
        for part in (*scope.split("/"), text):
            signature = hmac.digest(signature, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={access_key}/{scope}, SignedHeaders={names}, "
            f"Signature={signature.hex()}"
        )
        return url.geturl(), headers


def _connection_keys(login: Login | None) -> tuple[str, str, str | None] | None:
    """Return the Connection's keys. None means the machine's identity, as in the provider."""
    if login is None:
        return None
    if used := [name for name in _OTHER_IDENTITIES if login.extra.get(name)]:
        raise LibrariesError(f"a Connection with {used[0]} cannot be used: give it keys, or none")
    access_key = login.user or login.extra.get("aws_access_key_id")
    secret = login.password or login.extra.get("aws_secret_access_key")
    if bool(access_key) != bool(secret):
        raise LibrariesError("the Connection needs both an access key and its secret, or neither")
    return (
        (access_key, secret, login.extra.get("aws_session_token"))
        if access_key and secret
        else None
    )


def _machine_keys() -> tuple[str, str, str | None]:
    access_key, secret = _variable("AWS_ACCESS_KEY_ID"), _variable("AWS_SECRET_ACCESS_KEY")
    if access_key and secret:
        return access_key, secret, _variable("AWS_SESSION_TOKEN")
    if not (found := ask_python(_ASK_BOTOCORE)):
        raise LibrariesError(
            "there are no AWS credentials here: name a Connection, as in s3://CONN_ID@bucket, or "
            f"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; a role or a profile needs botocore "
            f"in {sys.executable}"
        )
    access_key, secret, token = found
    return str(access_key), str(secret), token


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
