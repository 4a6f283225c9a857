"""A task's inputs as Airflow's UI shows them: masked, and cut short."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

from dagwire._execution.secrets import is_sensitive, labelled_secrets, masked, masked_value
from dagwire._model.inputs import Input, Variable, leaves
from dagwire._values.notes import split_note

_MAX_VALUES = 50
_MAX_TEXT = 200
_MAX_LABEL = 80
_HIDDEN, _MORE = "***", "..."


def preview(name: str, source: Input, plain: Any, secrets: Collection[str]) -> Any:
    """Return what may be shown of one argument. The work does not grow with its size."""
    keys = [leaf.key for leaf in leaves(source) if isinstance(leaf, Variable)]
    if any(map(is_sensitive, (name, *keys))):
        return _HIDDEN
    return _Shortener(secrets).shorten(plain)


def item_label(previews: Mapping[str, Any]) -> str:
    """Return one short line for a mapped instance, from the previews of its items."""
    shown = next(iter(previews.values())) if len(previews) == 1 else previews
    if isinstance(shown, Mapping) and shown:
        text = ", ".join(f"{name}={_as_text(value)}" for name, value in shown.items())
    else:
        text = _as_text(shown)
    line = " ".join(text.split()) or '""'
    return line if len(line) <= _MAX_LABEL else line[: _MAX_LABEL - len(_MORE)] + _MORE


def storable(text: str) -> str:
    """Return the text without what PostgreSQL refuses: NUL, and halves of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "\\0")


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class _Shortener:
    """Keeps the first few values of a value's plain JSON, wherever in it they are."""

    def __init__(self, secrets: Collection[str]) -> None:
        self._secrets = secrets
        self._room = _MAX_VALUES

    def shorten(self, encoded: Any) -> Any:
        plain = split_note(encoded)[0]
        self._room -= 1
        if isinstance(plain, list):
            items = [self.shorten(item) for item in islice(plain, _MAX_VALUES) if self._room > 0]
            left_out = len(plain) - len(items)
            return [*items, f"{_MORE} {left_out:,} more"] if left_out else items
        if isinstance(plain, dict):
            fields = {
                self._text(key): _HIDDEN if is_sensitive(key) else self.shorten(value)
                for key, value in islice(plain.items(), _MAX_VALUES)
                if self._room > 0
            }
            left_out = len(plain) - len(fields)
            return {**fields, _MORE: f"{left_out:,} more"} if left_out else fields
        return self._text(plain) if isinstance(plain, str) else masked_value(plain, self._secrets)

    def _text(self, text: str) -> str:
        secrets = [*self._secrets, *labelled_secrets(text[: 2 * _MAX_TEXT])]
        # A secret that crosses the cut is masked whole, or its start would show.
        crossing = [
            start
            for secret in secrets
            if (
                start := text.find(
                    secret, max(_MAX_TEXT - len(secret) + 1, 0), _MAX_TEXT + len(secret) - 1
                )
            )
            >= 0
        ]
        end = min([_MAX_TEXT, *crossing])
        return storable(masked(text[:end], secrets)) + (_MORE if len(text) > end else "")
