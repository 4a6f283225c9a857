"""A private folder of unpacked archives, shared by all of one user's processes.

An entry appears by a rename, so it is whole or absent. A process that uses one holds a shared lock
on its marker until it ends, however it ends, and only an entry that nobody holds is evicted.
"""

from __future__ import annotations

import fcntl
import os
import stat
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FOLDER_VARIABLE = "DAGWIRE_CACHE_DIR"
LIMIT_VARIABLE = "DAGWIRE_CACHE_MB"
DEFAULT_LIMIT_MB = 2048
IDLE_SECONDS = 7 * 24 * 3600
PATIENCE_SECONDS = 600

_MARKER = "in-use"
"""Holds the entry's size; its modification time is the entry's last use."""
_ENTRY_KINDS = ("runtime-", "libraries-", "project-")
"""How entries' names start. Nothing else in the folder is ever removed."""
_DRAFT = ".draft"
_WRITER = ".writer"


class CacheError(Exception):
    plain = True


class Cache:
    def __init__(self, section: str) -> None:
        self.folder = _private_folder(section)
        self._held: list[int] = []

    def hold(self, name: str) -> str | None:
        """The entry's folder, if it exists. It stays until a `with` block or the process ends."""
        marker = f"{self.folder}/{name}/{_MARKER}"
        try:
            descriptor = os.open(marker, os.O_RDWR)
        except OSError:
            return None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            # It may have been evicted between the two steps above.
            if _is_whole(marker) and os.path.samestat(os.fstat(descriptor), os.stat(marker)):
                os.utime(descriptor)
                self._held.append(descriptor)
                return f"{self.folder}/{name}/files"
        except OSError:
            pass
        os.close(descriptor)
        return None

    def provide(self, name: str, size: int, fill: Callable[[str], None]) -> str:
        """`hold`, after `fill` has written about `size` bytes into a new entry if need be."""
        if folder := self.hold(name):
            return folder
        try:
            with open(f"{self.folder}/{_WRITER}", "ab") as writer:
                self._wait_for(writer.fileno())
                if not _is_whole(f"{self.folder}/{name}/{_MARKER}"):
                    self._add(name, size, fill)
                folder = self.hold(name)
        except OSError as error:
            raise _unusable([f"{self.folder}: {error.strerror or error}"]) from None
        if folder is None:
            raise _unusable([f"{self.folder}: its files cannot be locked"])
        return folder

    def __enter__(self) -> Cache:
        return self

    def __exit__(self, *error: object) -> None:
        while self._held:
            os.close(self._held.pop())

    def _wait_for(self, writer: int) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _try_lock(writer):
            if time.monotonic() > deadline:
                raise OSError(f"another process has been writing there for {PATIENCE_SECONDS} s")
            time.sleep(0.02)

    def _add(self, name: str, size: int, fill: Callable[[str], None]) -> None:
        draft = f"{self.folder}/{_DRAFT}"
        # There is one writer at a time, so a draft is what a killed one left.
        _remove(draft)
        _remove(f"{self.folder}/{name}")
        self._make_room(size)
        try:
            os.makedirs(f"{draft}/files")
            fill(f"{draft}/files")
            with open(f"{draft}/{_MARKER}", "w") as marker:
                marker.write(str(_size_of(draft)))
            os.rename(draft, f"{self.folder}/{name}")
        finally:
            _remove(draft)

    def _make_room(self, needed: int) -> None:
        """Evict what is long unused, then the least recently used until `needed` bytes fit."""
        entries = []
        for name in os.listdir(self.folder):
            if not name.startswith(_ENTRY_KINDS):
                continue
            try:
                with open(f"{self.folder}/{name}/{_MARKER}") as marker:
                    entries.append((os.fstat(marker.fileno()).st_mtime, int(marker.read()), name))
            except (FileNotFoundError, NotADirectoryError, ValueError):
                _remove(f"{self.folder}/{name}")
        excess = sum(size for _, size, _ in entries) + needed - _limit()
        for used, size, name in sorted(entries):
            disk = os.statvfs(self.folder)
            crowded = excess > 0 or disk.f_bavail * disk.f_frsize < 2 * needed
            if (crowded or used < time.time() - IDLE_SECONDS) and self._evict(name):
                excess -= size

    def _evict(self, name: str) -> bool:
        path = f"{self.folder}/{name}/{_MARKER}"
        with open(path, "ab") as marker:
            if not _try_lock(marker.fileno()):
                return False
            os.unlink(path)  # First: a kill must not leave part of an entry that looks whole.
        _remove(f"{self.folder}/{name}")
        return True


def _private_folder(section: str) -> str:
    chosen = os.environ.get(FOLDER_VARIABLE)
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    temporary = os.environ.get("TMPDIR") or "/tmp"
    reasons = []
    for base in [chosen] if chosen else [f"{home}/dagwire", f"{temporary}/dagwire-{os.geteuid()}"]:
        try:
            if not os.path.isabs(base):
                raise OSError("not an absolute path")
            base = os.path.realpath(base)
            folder = f"{base}/{section}"
            if not os.path.isdir(folder):
                _make_folders(folder)
            # Whoever names a folder vouches for what is above it, such as a container's volume.
            _check_private(folder, up_to=folder if chosen else "/")
            if not os.access(folder, os.W_OK | os.X_OK):
                raise OSError("not writable")
        except OSError as error:
            reasons.append(f"{base}: {error.strerror or error}")
        else:
            return folder
    raise _unusable(reasons)


def _make_folders(folder: str) -> None:
    """Unlike os.makedirs, keeps the parents private too."""
    parent = os.path.dirname(folder)
    if not os.path.exists(parent):
        _make_folders(parent)
    os.makedirs(folder, 0o700, exist_ok=True)


def _check_private(folder: str, up_to: str) -> None:
    status = os.lstat(folder)
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise OSError(f"{folder} is open to other users")
    while folder != up_to:
        folder = os.path.dirname(folder)
        status = os.lstat(folder)
        # In a sticky folder, such as /tmp, others cannot replace what is ours.
        shared = status.st_mode & 0o022 and not status.st_mode & stat.S_ISVTX
        if shared or status.st_uid not in (0, os.geteuid()):
            raise OSError(f"other users can change {folder}")


def _unusable(reasons: list[str]) -> CacheError:
    return CacheError(
        f"cannot use dagwire's cache ({'; '.join(reasons)}): set {FOLDER_VARIABLE} to a folder "
        "with free space that only this user can write"
    )


def _limit() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise CacheError(f"{LIMIT_VARIABLE} must be a whole number of megabytes, not {text!r}")
    return int(text) << 20


def _is_whole(marker: str) -> bool:
    """After a power cut, files that were not yet on disk are empty. The marker is written last."""
    return os.path.isfile(marker) and os.path.getsize(marker) > 0


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _size_of(folder: str) -> int:
    return sum(
        os.lstat(f"{parent}/{name}").st_blocks * 512
        for parent, folders, files in os.walk(folder)
        for name in folders + files
    )


def _remove(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
