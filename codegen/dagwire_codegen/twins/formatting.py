"""Lays out Python source as ruff would, and keeps the user's text from becoming code."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from itertools import groupby

from dagwire_codegen.twins.parsed_module import Import

_WIDTH = 88
_INDENT = "    "


def quoted(text: str) -> str:
    """Return a string literal for the text."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + escaped(text).replace(quote, f"\\{quote}") + quote


def escaped(text: str) -> str:
    """Escape backslashes, and every character that is not printable."""
    if text.isprintable() and "\\" not in text:
        return text
    return "".join(
        char if char.isprintable() and char != "\\" else char.encode("unicode_escape").decode()
        for char in text
    )


def docstring(lines: list[str], depth: int) -> str:
    """Write these lines as a docstring, indented `depth` levels."""
    first, *rest = (escaped(line).replace('"""', r"\"\"\"") for line in lines)
    indent = _INDENT * depth
    # A space keeps a quote at either end apart from the delimiter.
    opening = indent + '"""' + " " * first.startswith('"') + first
    if not rest:
        return opening + " " * first.endswith('"') + '"""'
    return "\n".join([opening, *(line and indent + line for line in rest), f'{indent}"""'])


def bracketed(opening: str, items: list[str], closing: str, depth: int, note: str = "") -> str:
    """Write a list on one line if it fits, and otherwise with one item on each line."""
    indent = _INDENT * depth
    line = f"{indent}{opening}{', '.join(items)}{closing}"
    if len(line) <= _WIDTH:
        return line + note
    inner = [f"{indent}{_INDENT}{item}," for item in items]
    return "\n".join([indent + opening + note, *inner, indent + closing])


def import_block(imports: Iterable[Import], depth: int, compact: bool = False) -> str:
    """Write imports in isort's order, with a blank line between its sections unless `compact`."""
    ordered = sorted(set(imports), key=_order)
    sections = []
    for _, section in groupby(ordered, _section):
        statements = groupby(
            section, lambda each: each if each.alias else (each.module, not each.name)
        )
        sections.append("\n".join(_statement(list(names), depth) for _, names in statements))
    return ("\n" if compact else "\n\n").join(sections)


def _statement(imports: list[Import], depth: int) -> str:
    module = imports[0].module
    names = [
        (each.name or module) + (f" as {each.alias}" if each.alias else "") for each in imports
    ]
    if imports[0].name is None:
        return f"{_INDENT * depth}import {names[0]}"
    line = f"{_INDENT * depth}from {module} import {', '.join(names)}"
    if len(line) <= _WIDTH:
        return line
    return bracketed(f"from {module} import (", names, ")", depth)


def _section(imported: Import) -> int:
    package = imported.module.partition(".")[0]
    return 0 if package in sys.stdlib_module_names else 1 if package else 2


def _order(imported: Import) -> tuple[object, ...]:
    module, name = imported.module, imported.name or ""
    levels = len(module) - len(module.lstrip("."))
    constant_class_or_other = 0 if name.isupper() and len(name) > 1 else 2 - name[:1].isupper()
    by_module = (_section(imported), bool(name), -levels, module.lower(), module)
    by_name = (constant_class_or_other, name.lower(), name)
    return (*by_module, bool(imported.alias), *by_name, imported.alias or "")
