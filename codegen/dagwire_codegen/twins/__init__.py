"""Twins on disk: `gen`, `gen --check`, `gen --watch`, `check` and `run` all come through here."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path

from dagwire._problems import Problem
from dagwire_codegen.files import change_files
from dagwire_codegen.sources import python_files, read_file
from dagwire_codegen.twins.generator import Change, Generated, generate


def twins_under(path: str | os.PathLike[str], *, check_all_options: bool = True) -> Generated:
    """What the generator makes of the files at or under `path`. Nothing is written."""
    return generate(
        map(str, python_files(path)),
        cache(read_file),
        [os.path.abspath(folder) for folder in sys.path],
        check_all_options=check_all_options,
    )


def write_changes(changes: list[Change]) -> list[Path]:
    contents = {Path(change.path): change.content for change in changes}
    change_files(contents)
    return list(contents)


def stale_twins(path: str | os.PathLike[str]) -> list[Problem]:
    """Each twin that is missing, stale, edited or orphaned, and what keeps one from being made."""
    generated = twins_under(path, check_all_options=False)
    return generated.problems + [change.reason for change in generated.changes]


def refresh_twins(path: str | os.PathLike[str]) -> tuple[list[Path], list[Problem]]:
    """The twins written or removed, and the problems. With any problem, no file changes."""
    generated = twins_under(path, check_all_options=False)
    if generated.problems:
        return [], generated.problems
    return write_changes(generated.changes), []
