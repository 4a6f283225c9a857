"""Which values are secrets, and the forms in which they could reach a log."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from json import dumps, loads
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from dagwire._execution.airflow_config import airflow_setting

MIN_SECRET_LENGTH = 5
"""Airflow masks nothing shorter: it would blank out ordinary words."""
SECRET_LIST_FIX = "map over a list of names, and read each secret inside the task"
_MIN_LINE_LENGTH = 16
_MASK = "***"

# Airflow's own lists. A name is sensitive if it holds one of the words, or is one of the names.
_SENSITIVE_WORDS = (
    *("access_key", "api_key", "apikey", "auth_header", "authorization", "bearer", "dsn"),
    *("connection_string", "keyfile_dict", "passphrase", "passwd", "password", "private_key"),
    *("proxies", "proxy", "secret", "service_account", "service_key", "token", "webhook_url"),
)
_SENSITIVE_NAMES = (
    *("app_key", "certificate", "credential", "keytab", "kube_config", "oauth", "routing_key"),
    *("thumbprint", "write_key"),
    *("account_key", "shared_access_key"),  # Ours: `client.storage` reads them.
)
_START_OF_CAMEL_WORD = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
BEFORE_KEY_IN_URL = r"[?&;](?:sig|(?:x-\w+-)?signature)=|hooks\.slack\.com/\w+/"
"""What precedes the key of a signed URL or a webhook. Whoever has such a URL needs no login."""
# This is compiled only when it is needed, since every task imports this module.
_LABELLED = (
    r"""://[^\s/:@]*+:([^\s/@"']++)@"""
    r"|(?i:(?:password|passwd|secret|api_?key|access_token|[?&;](?:[\w-]+-)?token|[?&;]pwd)="
    rf"""|{BEFORE_KEY_IN_URL})([^\s&;,)"']++)"""
)
_SECRET_ENDINGS = (
    *("PASSWORD", "PASSWD", "_PASS", "SECRET", "TOKEN"),
    *("APIKEY", "API_KEY", "ACCESS_KEY", "PRIVATE_KEY", "SECRET_KEY"),
)
_ELLIPSIS = re.compile(r"\.\.\.|…")


def is_sensitive(name: str) -> bool:
    """Return whether Airflow would hide the value of a Variable or a field with this name."""
    return _is_sensitive(name, airflow_setting("core", "sensitive_var_conn_names", ""))


@lru_cache(maxsize=1024)
def _is_sensitive(name: str, configured: str) -> bool:
    words = [*_SENSITIVE_WORDS, *filter(None, map(str.strip, configured.lower().split(",")))]
    written = (name.strip(), _START_OF_CAMEL_WORD.sub("_", name.strip()))
    forms = [name.lower(), *(re.sub(r"\W+", "_", form.lower()) for form in written)]
    return any(
        form.rpartition("__")[2] in _SENSITIVE_NAMES or any(word in form for word in words)
        for form in forms
    )


def secrets_within(value: object, sensitive: bool = False) -> Iterator[str]:
    """Yield, as text, what plain JSON has under a sensitive name, and the passwords in its URLs."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from secrets_within(inner, sensitive or is_sensitive(str(name)))
    elif isinstance(value, list):
        for inner in value:
            yield from secrets_within(inner, sensitive)
    elif isinstance(value, str):
        if sensitive:
            yield value
        yield from labelled_secrets(value)
        if value.lstrip().startswith(("{", "[", '"')):  # A Variable, or a key file in an extra.
            yield from secrets_within(_parsed_or_none(value), sensitive)
    elif sensitive and isinstance(value, int | float) and not isinstance(value, bool):
        yield str(value)


def labelled_secrets(text: str) -> Iterator[str]:
    """Yield the passwords and keys in the text's URLs and connection strings."""
    for found in re.finditer(_LABELLED, text) if "=" in text or "@" in text or "//" in text else ():
        secret = found[1] or found[2]
        if len(secret) >= MIN_SECRET_LENGTH and not secret.startswith(("{", "$", "<", "*", "%(")):
            yield from dict.fromkeys([secret, unquote(secret)])


def secrets_of_environment() -> list[str]:
    """Return the values of this process's variables with names such as `SHOP_API_KEY`."""
    values = (os.environ.get(name, "") for name in os.environ if name.endswith(_SECRET_ENDINGS))
    # A short word, such as the default password "airflow", is in many messages by chance.
    return [value for value in values if len(value) >= _MIN_LINE_LENGTH or not value.isalpha()]


def _parsed_or_none(text: str) -> Any:
    try:
        return loads(text)
    except (ValueError, RecursionError):
        return None


def spellings(secret: str) -> list[str]:
    """Return the forms in which a secret reaches a log.

    They are the secret with and without the space around it, each inside a URL, a repr or JSON,
    and its long lines, since a log is masked one line at a time.
    """
    forms = []
    for text in dict.fromkeys([secret, secret.strip()]):
        if len(text) >= MIN_SECRET_LENGTH:
            data = text.encode(errors="replace")
            escaped = (repr(text), dumps(text), dumps(text, ensure_ascii=False))
            forms += [text, quote(data), quote(data, safe=""), quote_plus(data)]
            forms += [literal[1:-1] for literal in escaped]
    forms += [line for line in map(str.strip, secret.splitlines()) if len(line) >= _MIN_LINE_LENGTH]
    return list(dict.fromkeys(forms))


def fragments_in(text: str, secrets: Collection[str]) -> Iterator[str]:
    """Yield the starts and ends of secrets that are left where `text` was cut short with "...".

    pydantic, for one, shortens the value that it quotes in an error.
    """
    for cut in _ELLIPSIS.finditer(text):
        for secret in secrets:
            start = text.find(
                secret[:MIN_SECRET_LENGTH], max(cut.start() - len(secret), 0), cut.start()
            )
            if start >= 0 and secret.startswith(head := text[start : cut.start()]):
                yield head
            end = text.rfind(secret[-MIN_SECRET_LENGTH:], cut.end(), cut.end() + len(secret))
            if end >= 0 and secret.endswith(tail := text[cut.end() : end + MIN_SECRET_LENGTH]):
                yield tail


def masked(text: str, secrets: Iterable[str]) -> str:
    """Return the text with each secret replaced by `***`."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, _MASK)
    return text


def masked_value(plain: Any, secrets: Collection[str]) -> Any:
    """Return plain JSON with each secret hidden, in text, in keys and in numbers."""
    if not secrets or isinstance(plain, bool | None):
        return plain
    if isinstance(plain, list):
        return [masked_value(item, secrets) for item in plain]
    if isinstance(plain, dict):
        return {masked(key, secrets): masked_value(item, secrets) for key, item in plain.items()}
    text = masked(str(plain), secrets)
    return plain if text == str(plain) else text
