"""Which values are secrets, by the names that Airflow treats as sensitive."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from json import dumps
from urllib.parse import quote, quote_plus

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
    """The forms in which a secret reaches a log: as it is, and inside a URL, a repr or JSON."""
    if secret.isascii() and secret.isalnum():
        return [secret]
    quoted = (quote(secret), quote(secret, safe=""), quote_plus(secret))
    escaped = (repr(secret), dumps(secret), dumps(secret, ensure_ascii=False))
    return list(dict.fromkeys([secret, *quoted, *(text[1:-1] for text in escaped)]))


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text
