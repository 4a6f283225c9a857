"""Writes the project that `dagwire init` starts."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from importlib import metadata
from pathlib import Path

import jinja2

from dagwire._problems import DagError, Problem, shown_path
from dagwire_codegen.files import change_files
from dagwire_codegen.twins import refresh_twins

_DAG, _TWIN = "sales.py", "sales_ref.py"
_NEEDED = ("pyproject.toml", _DAG, "tests/test_sales.py", ".pre-commit-config.yaml")
_IF_MISSING = ("README.md", ".gitignore")  # A new repository often has these already.


def create_project(folder: Path, dagwire_url: str) -> list[Path]:
    """Write the project and return its files. If one is in the way, nothing is written."""
    fix = "choose a new folder: init never overwrites a file"
    if taken := [folder / name for name in (*_NEEDED, _TWIN) if os.path.lexists(folder / name)]:
        raise DagError(
            Problem(f"{shown_path(str(path))} already exists", fix=fix) for path in taken
        )

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    # A JSON string is a TOML string too.
    values = {
        "name": _project_name(folder),
        "requirement": json.dumps(f"dagwire @ {dagwire_url}", ensure_ascii=False),
    }
    files = {
        folder / name: templates.get_template(f"{name.lstrip('.')}.jinja").render(values).encode()
        for name in (*_NEEDED, *_IF_MISSING)
        if not os.path.lexists(folder / name)
    }
    (folder / "tests").mkdir(parents=True, exist_ok=True)
    change_files(files)
    _, problems = refresh_twins(folder / _DAG)
    if problems:
        raise DagError(problems)
    return sorted([*files, folder / _TWIN])


def installed_from() -> str | None:
    """Return the path or git URL that this dagwire was installed from (PEP 610), if known."""
    record = metadata.distribution("dagwire").read_text("direct_url.json")
    if record is None:
        return None
    origin = json.loads(record)
    url: str = origin["url"]
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return url


def _project_name(folder: Path) -> str:
    """Make a valid name from the folder's. Its suffix keeps it from being a dependency's name."""
    plain = unicodedata.normalize("NFKD", folder.resolve().name).encode("ascii", "ignore").decode()
    words = re.findall("[a-z0-9]+", plain.lower())
    return "-".join(words if words[-1:] == ["dags"] else [*words, "dags"])
