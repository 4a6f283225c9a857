"""Describes the files that `pack` left out and that the project's code may need."""

from __future__ import annotations

import os
from pathlib import Path

from dagwire_codegen.packing.contents import Contents, Reason
from dagwire_codegen.terminal.text import first_of

_MOST_NAMED = 10
_ALWAYS_NAMED = (Reason.CREDENTIAL, Reason.IGNORED, Reason.HIDDEN, Reason.UNREADABLE)
_MOST_SEARCHED = 1000


def describe_omissions(project: Path, contents: Contents) -> list[str]:
    """Return one line for each reason. Names that the code mentions come first."""
    code = b"".join((project / name).read_bytes() for name in contents.files if name[-3:] == ".py")

    def is_mentioned(path: str) -> bool:
        name = os.fsencode(Path(path).name)
        return any(name + after in code for after in (b'"', b"'", b"/"))

    lines = []
    for reason in (*_ALWAYS_NAMED, Reason.BUILD_OUTPUT):
        paths = [path for path, why in contents.left_out.items() if why is reason]
        mentioned = dict.fromkeys(filter(is_mentioned, paths[:_MOST_SEARCHED]))
        paths = list(mentioned | dict.fromkeys(paths if reason in _ALWAYS_NAMED else ()))
        if paths:
            shown = first_of(paths, max(_MOST_NAMED, len(mentioned)))
            lines.append(f"left out ({reason.value}): {shown}")
    return lines
