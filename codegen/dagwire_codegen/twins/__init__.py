"""Makes the twins of a project, and writes them. Every command gets its twins from here."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

from dagwire._problems import Problem
from dagwire_codegen.files import change_files
from dagwire_codegen.process import collecting_rarely
from dagwire_codegen.sources import python_files, read_file
from dagwire_codegen.twins.generator import Generated, generate


def twins_under(path: str | os.PathLike[str]) -> Generated:
    """Make the twins of the files at or under `path`, without writing them."""
    with collecting_rarely():  # At Python's usual rate, reading syntax trees takes thrice as long.
        return generate(
            map(str, python_files(path)),
            cache(read_file),
            [os.path.abspath(folder) for folder in sys.path],
        )


def write_twins(files: dict[str, bytes | None]) -> list[Path]:
    """Write or remove (for None) each twin, and return their paths."""
    changes = {Path(path): content for path, content in files.items()}
    change_files(changes)
    for path in files:
        # Python trusts bytecode while its source keeps the same size and the same second.
        with suppress(OSError):
            os.unlink(cache_from_source(path))
    return list(changes)


def refresh_twins(path: str | os.PathLike[str]) -> tuple[list[Path], list[Problem]]:
    """Write the twins under `path`, and return the changed files and the problems.

    If there is any problem, no file changes.
    """
    generated = twins_under(path)
    if generated.problems:
        return [], generated.problems
    return write_twins(generated.files), []
