"""What Airflow's UI shows as a task's documentation."""

from __future__ import annotations

import linecache
import re
import textwrap
from typing import TYPE_CHECKING

from dagwire._model.signature import underlying

if TYPE_CHECKING:
    from dagwire._model.body import Body


def documentation(body: Body) -> str | None:
    """Return the docstring, and then the source with the class that holds it, as Markdown."""
    parts = [body.doc] if body.doc else []
    if source := _source(body):
        if body.owner:
            source = (
                f"# In class {body.owner.__qualname__}, module {body.owner.__module__}\n{source}"
            )
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
        parts.append(f"{fence}python\n{source}\n{fence}")
    return "\n\n".join(parts) or None


def _source(body: Body) -> str:
    # inspect.getsource tokenizes each function, which takes longer than building its operator.
    code = getattr(underlying(body.function), "__code__", None)
    if code is None:
        return ""
    lines = linecache.getlines(code.co_filename)
    last = max(end or 0 for _, end, _, _ in code.co_positions())
    return textwrap.dedent("".join(lines[code.co_firstlineno - 1 : last])).rstrip()
