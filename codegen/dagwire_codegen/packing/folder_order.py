"""Makes the bundle's copy of a project list its folders in another order than the project does.

`glob`, `iterdir` and `os.listdir` follow the disk. Two folders on one disk often have the same
order, and a worker's has another.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, Self


class _Entries:
    """Stands in for what `os.scandir` returns."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def close(self, *_: object) -> None:
        """Do nothing: the folder is closed already."""

    __exit__ = close


def reverse_listings(copy: str, project: str) -> None:
    """From now on, list each folder of `copy` in the reverse of its order in `project`."""
    listdir, scandir = os.listdir, os.scandir

    def reordered(path: Any, entries: list[Any]) -> list[Any]:
        folder = "" if isinstance(path, int) else os.path.abspath(os.fsdecode(path or "."))
        original = project + folder.removeprefix(copy)
        if not (f"{folder}/".startswith(f"{copy}/") and os.path.isdir(original)):
            return entries
        places = {name: -place for place, name in enumerate(listdir(original))}
        return sorted(entries, key=lambda each: places.get(os.path.basename(each), 0))

    vars(os).update(
        listdir=lambda path=None: reordered(path, listdir(path)),
        scandir=lambda path=None: _Entries(reordered(path, list(scandir(path)))),
    )
