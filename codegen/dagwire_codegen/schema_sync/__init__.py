"""Copies the installed Airflow's schemas to `schema/`, and writes `generated/` from them."""

from __future__ import annotations

import json
import tomllib
from pathlib import Path

from dagwire_codegen.schema_sync.messages import messages_module
from dagwire_codegen.schema_sync.rendering import render_template
from dagwire_codegen.schema_sync.selection import select_options
from dagwire_codegen.schema_sync.vendoring import vendored_files

SCHEMA_FOLDER = Path("schema/dagwire_schema")
GENERATED_FOLDER = Path("generated/dagwire_generated")
RULES = SCHEMA_FOLDER / "rules.toml"


def synced_files(repository: Path) -> dict[Path, bytes]:
    """Return the right content of each file in the repository's `schema/` and `generated/`."""
    rules_path = repository / RULES
    vendored = vendored_files(tomllib.loads(rules_path.read_text("utf-8")))
    generated = {
        **option_modules(vendored, rules_path),
        "messages.py": messages_module(json.loads(vendored["supervisor.json"])),
    }
    return {
        **{repository / SCHEMA_FOLDER / name: data for name, data in vendored.items()},
        **{repository / GENERATED_FOLDER / name: text.encode() for name, text in generated.items()},
    }


def option_modules(vendored: dict[str, bytes], rules_path: Path) -> dict[str, str]:
    """Return the modules that are made from the serialization schema, by file name."""
    schema = json.loads(vendored["serialization.json"])
    choices = json.loads(vendored["airflow.json"])["choices"]
    options = select_options(schema, choices, rules_path)
    names = ("__init__.py", "builder.py", "fields.py", "options.py")
    return {name: render_template(name, options) for name in names}
