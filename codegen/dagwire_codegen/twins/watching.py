"""`dagwire gen --watch`."""

from __future__ import annotations

import contextlib
import linecache
import os
from pathlib import Path

import watchfiles

from dagwire._problems import DagError, Problem
from dagwire_codegen.sources import source_of_twin
from dagwire_codegen.terminal import echo, print_problems, printable
from dagwire_codegen.twins import twins_under, write_twins
from dagwire_codegen.twins.progress import print_changes


class _SourceFilter(watchfiles.DefaultFilter):
    def __call__(self, change: watchfiles.Change, path: str) -> bool:
        # A folder that is moved in or out reports no event for the files in it.
        matters = path.endswith(".py") or not os.path.isfile(path)
        return matters and super().__call__(change, path)


def follow_saves(path: Path) -> None:
    """Write the twins again after each save, until Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt):
        _follow_saves(path)


def _follow_saves(path: Path) -> None:
    batches = watchfiles.watch(
        # Many editors save by replacing the file, which would end a watch on the file itself.
        path if path.is_dir() else path.parent,
        watch_filter=_SourceFilter(),
        ignore_permission_denied=True,
        # The first pass comes from a timeout, once the watch is set, so that no save is missed.
        yield_on_timeout=True,
        rust_timeout=100,
    )
    shown: list[Problem] = []
    for count, saves in enumerate(batches):
        if count and not saves:
            continue
        problems = _refresh(path)
        if problems != shown:
            linecache.checkcache()
            if problems:
                print_problems(problems)
            else:
                echo("no problems now")
        shown = problems
        if not count:
            echo(f"watching {printable(str(path))} (Ctrl-C to stop)")


def _refresh(path: Path) -> list[Problem]:
    """Write the twins that can be made, and return the problems.

    Unlike in `gen`, a broken file does not stop the others, and an emptied file keeps its twin.
    """
    try:
        generated = twins_under(path)
        files = {
            twin: content
            for twin, content in generated.files.items()
            if content or not os.path.exists(source_of_twin(twin))
        }
        write_twins(files)
    except DagError as error:
        return error.problems
    except OSError as error:  # Such as a folder that was removed while it was being listed.
        return [Problem(f"{error.filename}: {error.strerror}")]
    print_changes(files)
    return generated.problems
