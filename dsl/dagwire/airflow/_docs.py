"""What Airflow's UI shows as the documentation of a task or a Dag."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dagwire._execution.secrets import without_written_secrets
from dagwire._model.signature import underlying
from dagwire._serialization.dag import SOURCE_HEADING
from dagwire._wiring.methods import wirings

if TYPE_CHECKING:
    from dagwire._model.body import Body


def documentation(body: Body) -> str | None:
    """Return the docstring, and then the source with the class that holds it, as Markdown."""
    parts = [body.doc] if body.doc else []
    if source := _source(body.function):
        if body.owner:
            source = (
                f"# In class {body.owner.__qualname__}, module {body.owner.__module__}\n{source}"
            )
        parts.append(_fenced(source))
    return "\n\n".join(parts) or None


def with_wiring(doc: str | None, cls: type, dag_file: str) -> str | None:
    """Return a Dag's docstring, and then where its class is and the source of its wiring.

    Airflow's Code view shows only the Dag file. If the class is in it, nothing is added.
    """
    if getattr(sys.modules.get(cls.__module__), "__file__", dag_file) == dag_file:
        return doc
    heading = f"{SOURCE_HEADING} `{cls.__qualname__}`, in the module `{cls.__module__}`"
    sources = [_fenced(source) for flow in wirings(cls) if (source := _source(flow))]
    ending = "Each task's own documentation has its source."
    return "\n\n".join(filter(None, [doc, heading, *sources, ending]))


def _fenced(source: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}python\n{source}\n{fence}"


def _source(function: Callable[..., Any]) -> str:
    # inspect.getsource tokenizes each function, which takes longer than building its operator.
    code = getattr(underlying(function), "__code__", None)
    if code is None:
        return ""
    lines = linecache.getlines(code.co_filename)
    last = max(end or 0 for _, end, _, _ in code.co_positions())
    lines = lines[code.co_firstlineno - 1 : last]
    indent = lines[0].removesuffix(lines[0].lstrip()) if lines else ""
    source = "".join([line.removeprefix(indent) for line in lines]).rstrip()
    # Airflow shows docs to users who have no permission to read the Dag's code.
    return without_written_secrets(source)
