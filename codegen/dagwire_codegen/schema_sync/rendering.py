"""Writes the modules of `dagwire_generated` that come from templates."""

from __future__ import annotations

import json
from pathlib import Path

import jinja2

from dagwire_codegen.schema_sync.selection import Option

HEADER = "# Generated from {} by `dagwire schema sync`. Do not edit."


def render_template(name: str, options: dict[str, list[Option]]) -> str:
    """Return the source of the generated module with this file name."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["literal"] = _literal
    header = HEADER.format("serialization.json and rules.toml")
    return environment.get_template(f"{name}.jinja").render(header=header, **options)


def _literal(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value)
