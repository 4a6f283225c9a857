"""The folders on this machine that hold tables and files."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable

_creating = threading.Lock()
_kept_until_exit: set[Scratch] = set()


class Scratch:
    """A private temporary folder. It is made on first use, and lasts no longer than this object."""

    _path: str | None = None
    _remove: Callable[[], object] | None = None

    @property
    def path(self) -> str:
        """The folder's path. The first use creates the folder."""
        with _creating:
            if self._path is None:
                self._path = tempfile.mkdtemp(prefix="dagwire-tables-")
                self._remove = weakref.finalize(self, shutil.rmtree, self._path, True)
            return self._path

    def new_path(self, name: str) -> str:
        """Return a path with this file name that nothing else uses."""
        folder = os.path.join(self.path, unique_name())
        os.mkdir(folder)
        return os.path.join(folder, name)

    def keep_until_exit(self) -> None:
        """Keep the folder for a value that needs its file, and that may outlive this object."""
        _kept_until_exit.add(self)

    def remove(self) -> None:
        """Delete the folder now. A later use makes a new one."""
        if self._remove:
            self._remove()
            self._path = self._remove = None


class LocalStore:
    """Stands in for every Dag's store in a local run.

    Tables go under `folder`, or under a temporary one. With `reads_dag_store`, a reference to a
    remote file is followed, with the Connection that the Dag's `Store` names.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, reads_dag_store: bool = False
    ) -> None:
        self._folder = None if folder is None else os.path.abspath(folder)
        self.reads_dag_store = reads_dag_store
        self.scratch = Scratch()

    @property
    def folder(self) -> str:
        """Where this run's tables are written."""
        return self._folder or self.scratch.path


def unique_name() -> str:
    """Return a name that no other file has had."""
    return os.urandom(8).hex()


def local_path(url: str) -> str | None:
    """Return the path that a URL names on this machine, or None if it is remote."""
    path = url.removeprefix("file://")
    return None if "://" in path else path
