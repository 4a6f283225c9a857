"""A local file that travels to the next task."""

from __future__ import annotations

import os
from pathlib import Path


class File:
    """A file on this machine. The task that receives it gets its own copy, with the same name."""

    __slots__ = ("path",)

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return f"File({os.fspath(self.path)!r})"
