"""Which values are secrets, by the names that Airflow treats as sensitive."""

from __future__ import annotations

import os
from collections.abc import Iterator

MIN_SECRET_LENGTH = 5
"""Airflow masks nothing shorter: it would blank out ordinary words."""

_SENSITIVE_WORDS = (
    *("access_key", "api_key", "apikey", "auth_header", "authorization", "bearer", "dsn"),
    *("connection_string", "keyfile_dict", "passphrase", "passwd", "password", "private_key"),
    *("proxies", "proxy", "secret", "service_account", "service_key", "token", "webhook_url"),
)


def is_sensitive(name: str) -> bool:
    configured = os.environ.get("AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES", "").lower().split(",")
    words = [*_SENSITIVE_WORDS, *filter(None, map(str.strip, configured))]
    return any(word in name.lower() for word in words)


def secrets_within(value: object, sensitive: bool = False) -> Iterator[str]:
    """The strings in plain JSON that sit under a sensitive name."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from secrets_within(inner, sensitive or is_sensitive(str(name)))
    elif isinstance(value, list):
        for inner in value:
            yield from secrets_within(inner, sensitive)
    elif sensitive and isinstance(value, str):
        yield value


def spellings(secret: str) -> list[str]:
    """The forms in which a secret reaches a log: as it is, inside a URL, and inside a repr."""
    from urllib.parse import quote, quote_plus

    forms = (secret, quote(secret), quote(secret, safe=""), quote_plus(secret), repr(secret)[1:-1])
    return list(dict.fromkeys(forms))
