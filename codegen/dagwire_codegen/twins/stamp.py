"""The line in a twin that says what it was made from, and shows whether it was edited since."""

from __future__ import annotations

import re
from typing import Literal

from dagwire_codegen.sources import has_twin_header
from dagwire_codegen.twins.interface import short_hash

UNSTAMPED = '__dagwire_twin__ = ""'
_STAMP = re.compile(rb'^__dagwire_twin__ = "(\w*)-?(\w*)"$', re.M)

State = Literal["fresh", "missing", "stale", "edited", "foreign"]


def stamped(twin: bytes, interface_digest: str) -> bytes:
    stamp = f'__dagwire_twin__ = "{interface_digest}-{short_hash(twin)}"'
    return _STAMP.sub(stamp.encode(), twin, count=1)


def state_of(twin: bytes | None, interface_digest: str) -> State:
    if not twin:  # An empty file holds nobody's work.
        return "missing"
    if not has_twin_header(twin):
        return "foreign"
    twin = twin.replace(b"\r\n", b"\n")  # As git checks it out on Windows.
    stamp = _STAMP.search(twin)
    unstamped = _STAMP.sub(UNSTAMPED.encode(), twin, count=1)
    if not stamp or stamp[2].decode() != short_hash(unstamped):
        return "edited"
    return "fresh" if stamp[1].decode() == interface_digest else "stale"
