"""Reads the Markdown file that a `doc_md` names."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagwire._problems import Problem, report

if TYPE_CHECKING:
    from dagwire._sites import Site


def with_doc_read(options: Mapping[str, Any], sites: Mapping[str, Site]) -> dict[str, Any]:
    """Return the options of a Dag or a group, with the file's text in place of its name.

    Airflow looks for the file in its working folder, which differs from machine to machine. Here
    the path starts at the source file that names it.
    """
    name = options.get("doc_md", "")
    if not name.endswith(".md") or "\n" in name or "://" in name:
        return dict(options)
    path = Path(sites["doc_md"].locate().path).parent / name
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        # Text with a space in it may be a sentence that only ends with ".md".
        if " " not in name or isinstance(error, UnicodeError):
            message = f"doc_md names a file that cannot be read: {error}"
            fix = "give the path of a UTF-8 file, from this file's folder"
            report(Problem(message, sites["doc_md"], fix=fix))
        return dict(options)
    # Airflow would take a page that ends with ".md" for the name of a file again.
    return {**options, "doc_md": f"{text}\n" if text.endswith(".md") else text}
