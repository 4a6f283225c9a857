"""The small plain object that stands for a stored value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

TYPE_KEY = "dagwire_type"
MOST_COLUMNS_NAMED = 50

Reference: TypeAlias = dict[str, Any]
"""Has `dagwire_type`, `url` and `format`. Others are `bytes`, `shape`, `columns` and `name`."""


def is_reference(encoded: object) -> bool:
    """Return whether this JSON value is a reference."""
    return type(encoded) is dict and TYPE_KEY in encoded and "url" in encoded


def references_in(encoded: object) -> Iterator[Reference]:
    """Yield every reference in an encoded value, with or without its notes."""
    if type(encoded) is dict:
        if is_reference(encoded):
            yield encoded
            return
        encoded = list(encoded.values())
    if type(encoded) is list:
        for part in encoded:
            if type(part) is dict or type(part) is list:
                yield from references_in(part)


def described(reference: Reference) -> str:
    """Return a few words for a person, such as `DataFrame 3 x 2 (id, amount)`."""
    words = [str(reference[TYPE_KEY]).rpartition(".")[2]]
    if shape := reference.get("shape"):
        words.append(" x ".join(f"{length:,}" for length in shape))
    if names := reference.get("columns"):
        words.append(f"({', '.join(names)}{', ...' if shape and shape[1] > len(names) else ''})")
    if "name" in reference:
        words.append(f"{reference['name']} ({reference['bytes']:,} bytes)")
    return " ".join(words)
