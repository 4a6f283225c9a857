"""What Airflow's UI shows as the documentation of a task or a Dag.

Airflow shows docs to users who have no permission to read the Dag's code. Any text in the source
may be a secret, so the docs show the code without its text, its comments and its long numbers.
"""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from dagwire._model.signature import underlying
from dagwire._serialization.dag import SOURCE_HEADING
from dagwire._wiring.methods import wirings

if TYPE_CHECKING:
    from dagwire._model.body import Body

_LITERAL = re.compile(
    r"""(?P<quote>'{3}|"{3}|['"])(?P<text>(?:[^\\'"]++|\\.|(?!(?P=quote)).)*+)(?P=quote)?"""
    r"|(?P<comment>#[^\n]*)|\b\d\w{4,}",
    re.DOTALL,
)
_FORMAT_PREFIX = re.compile(r"\b(?:[ft]r?|r[ft])$", re.IGNORECASE)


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
    return f"```python\n{source}\n```"


def _source(function: Callable[..., Any]) -> str:
    # inspect.getsource tokenizes each function, which takes longer than building its operator.
    code = getattr(underlying(function), "__code__", None)
    if code is None:
        return ""
    lines = linecache.getlines(code.co_filename)
    last = max(filter(None, map(itemgetter(1), code.co_positions())), default=0)
    lines = lines[code.co_firstlineno - 1 : last]
    indent = lines[0].removesuffix(lines[0].lstrip()) if lines else ""
    source = "".join([line.removeprefix(indent) for line in lines]).rstrip()
    # A lambda's line may start inside a text.
    return _without_literals(source) if source.startswith(("@", "def ", "async def ")) else ""


def _without_literals(source: str) -> str:
    """Return the source with `...` in place of each text, comment and long number."""
    shown, end = [], 0
    for found in _LITERAL.finditer(source):
        code, text, end = source[end : found.start()], found["text"], found.end()
        if text is None:
            shown += [code, "# ..." if found["comment"] else "..."]
            continue
        shown += [code, '"..."' if text else '""']
        fields = text.replace("{{", "").replace("}}", "")
        if fields.count("{") != fields.count("}") and _FORMAT_PREFIX.search(code):
            return "".join(shown)  # A field has quotes of its own, so the text has not ended.
    return "".join([*shown, source[end:]])
