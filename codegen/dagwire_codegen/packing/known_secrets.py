"""Finds copies of the secrets that a project keeps out of its bundle.

A value in `.env` is a secret by the user's own word. So it is found in any file, under any name.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from dagwire._execution.secrets import is_sensitive
from dagwire_codegen.packing.credentials import chunks_of, is_environment_file, is_settings_file
from dagwire_codegen.passwords import candidates_in, could_be_real

_LARGEST_FILE = 1 << 16
_SHORTEST, _SHORTEST_WORD = 8, 12
_TEMPLATE_FILE = re.compile(r"example|sample|template|\.dist$")
_VARIABLE = re.compile(r"""^(?:export +)?AIRFLOW_VAR_(\w+) *= *["']?([^\s"']+)""", re.MULTILINE)
_NAMES_SOMETHING = re.compile(r"(?i)_(arn|dir|file|id|name|path|type|uri|url|proxy)$")
_JOINED_WORDS = re.compile(r"[A-Za-z]+([-_./:]([A-Za-z]+|v?\d{1,2}))+")


class KnownSecrets:
    """The secrets of the environment, and of the settings among a project's `left_out` files."""

    def __init__(self, project: Path, left_out: Iterable[str]) -> None:
        self._origins: dict[bytes, str] = {}
        for name, value in os.environ.items():
            self._learn(f"{name}={value}", "the environment")
        for name in left_out:
            file = project / name
            is_settings = is_environment_file(file.name) or is_settings_file(file.name)
            if is_settings and not _TEMPLATE_FILE.search(file.name) and _is_small_file(file):
                self._learn(next(chunks_of(file)).decode(errors="replace"), name)

    def find(self, file: Path) -> str | None:
        """Say which one the file holds, such as "a copy of the DB_PASSWORD in .env", if any."""
        for chunk in chunks_of(file) if self._origins else ():
            for secret, origin in self._origins.items():
                whole = rb"(?<![A-Za-z\d.])%s(?![A-Za-z\d])" % re.escape(secret)
                if secret in chunk and (not secret.isdigit() or re.search(whole, chunk)):
                    return f"a copy of {origin}"
        return None

    def _learn(self, text: str, place: str) -> None:
        for name, value in _named_values(text):
            for form in filter(_is_distinct, (value, unquote(value))):
                self._origins.setdefault(form.encode(errors="replace"), f"{name} in {place}")


def _named_values(text: str) -> Iterator[tuple[str, str]]:
    for candidate in candidates_in(text):
        yield f"the {candidate.name}", candidate.value
    for name, value in _VARIABLE.findall(text):
        if is_sensitive(name) and not _NAMES_SOMETHING.search(name):
            yield f"the Variable {name.lower()}", value


def _is_distinct(value: str) -> bool:
    """Return whether no file would hold this value by chance, as one may hold a word."""
    shortest = _SHORTEST_WORD if value.isalpha() else _SHORTEST
    is_name = _JOINED_WORDS.fullmatch(value) and len(value) < 2 * _SHORTEST_WORD
    is_path = value.startswith(("/", "~/", "./")) and not re.search(r"[+=]", value)
    return len(value) >= shortest and could_be_real(value) and not (is_name or is_path)


def _is_small_file(file: Path) -> bool:
    return os.access(file, os.R_OK) and file.is_file() and file.stat().st_size <= _LARGEST_FILE
