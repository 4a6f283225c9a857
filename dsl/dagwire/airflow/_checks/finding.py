"""What a check of one template gives, before it has a place in the user's files."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Certainty: TypeAlias = Literal["sure", "as_configured", "as_loaded", "unsure"]
"""What a finding rests on.

`as_configured`: on the Dag's macros, filters, params or search path, which `to_dag` can still add.
`as_loaded`: on which tasks and params the Dag has, which a Variable can change.
"""


class Finding(NamedTuple):
    """A mistake at `word`, on that line of the template."""

    message: str
    word: str
    line: int
    fix: str | None = None
    certainty: Certainty = "sure"
