"""A private folder of unpacked archives, shared by all of one user's processes.

An entry is used only while its files are as they were written. So a process that was killed while
it wrote, a task that changed a file, and a cleaner that deleted one all lead to a fresh copy.
A process holds a lock on each entry that it uses until it ends, and no held entry is removed.
"""

from __future__ import annotations

import fcntl
import os
import stat
import time
import zlib

from dagwire._packed.launch.cache_folder import CacheError as CacheError
from dagwire._packed.launch.cache_folder import private_folder, unusable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LIMIT_VARIABLE = "DAGWIRE_CACHE_MB"
DEFAULT_LIMIT_MB = 8192
"""The libraries of one bundle with the Google provider take a quarter of this."""
IDLE_SECONDS = 7 * 24 * 3600
PATIENCE_SECONDS = 600
FRESH_SECONDS = 12 * 3600
"""How long a copy is lent. A cleaner might delete an older one's files while a task reads them."""

# Bundles that other versions of dagwire packed share this folder. They all take the same locks, and
# read the marker, so these three must keep their meaning.
_MARKER = "in-use"
"""The file that is locked. It holds the entry's size, and was last modified at its last use."""
_WRITER = ".writer"
"""The file that is locked to add or remove entries."""
_ENTRY_KINDS = ("runtime-", "libraries-", "project-")
"""How entries' names start. Nothing else in the folder is ever removed."""
_CHECKSUM = "checksum"


class Cache:
    """Provides entries, and holds them until a `with` block or the process ends."""

    def __init__(self, section: str) -> None:
        self.folder = private_folder(section)
        self._held: list[int] = []

    def provide(
        self, name: str, size: int, fill: Callable[[str], None], *, alone: bool = False
    ) -> str:
        """Return the entry's folder. If it is missing, `fill` writes about `size` bytes into it.

        With `alone`, no other process gets the same copy while this one holds it.
        """
        lock = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
        try:
            if folder := self._hold_any_copy(name, lock):
                return folder
            with open(f"{self.folder}/{_WRITER}", "ab") as writer:
                _wait_for_lock(writer.fileno())
                return self._hold_any_copy(name, lock) or self._add_copy(name, lock, size, fill)
        except OSError as error:
            raise unusable([f"{self.folder}: {error.strerror or error}"]) from None

    def __enter__(self) -> Cache:
        return self

    def __exit__(self, *error: object) -> None:
        while self._held:
            os.close(self._held.pop())

    def _hold_any_copy(self, name: str, lock: int) -> str | None:
        for found in sorted(os.listdir(self.folder)):
            if found.rpartition(".")[0] == name and self._hold(f"{self.folder}/{found}", lock):
                return f"{self.folder}/{found}/files"
        return None

    def _hold(self, entry: str, lock: int) -> bool:
        """Lock an entry, unless it is in use, has changed, or is too old to reuse."""
        try:
            marker = os.open(f"{entry}/{_MARKER}", os.O_RDWR)
        except OSError:
            return False
        try:
            fcntl.flock(marker, lock | fcntl.LOCK_NB)
            # It may have been replaced between the two steps above.
            is_current = os.path.samestat(os.fstat(marker), os.stat(f"{entry}/{_MARKER}"))
            with open(f"{entry}/{_CHECKSUM}", "rb") as written:
                age = time.time() - os.fstat(written.fileno()).st_mtime
                is_fresh = lock == fcntl.LOCK_SH or age < FRESH_SECONDS
                if is_current and is_fresh and written.read() == _checksum(f"{entry}/files"):
                    os.utime(marker)
                    self._held.append(marker)
                    return True
        except OSError:
            pass
        os.close(marker)
        return False

    def _add_copy(self, name: str, lock: int, size: int, fill: Callable[[str], None]) -> str:
        number = 0
        # A copy that no process holds must be damaged or too old, or it would have been reused. So
        # replace it.
        while not _remove_unless_held(entry := f"{self.folder}/{name}.{number}"):
            number += 1
        self._make_room(size)
        try:
            os.makedirs(f"{entry}/files")
            marker = os.open(f"{entry}/{_MARKER}", os.O_RDWR | os.O_CREAT, 0o600)
            self._held.append(marker)
            fcntl.flock(marker, lock)
            fill(f"{entry}/files")
            os.write(marker, b"%d" % _size_on_disk(entry))
            with open(f"{entry}/{_CHECKSUM}", "wb") as written:  # Last: it makes the entry usable.
                written.write(_checksum(f"{entry}/files"))
        except BaseException:
            _remove(entry)
            raise
        return f"{entry}/files"

    def _make_room(self, needed: int) -> None:
        """Remove what is long unused, then the least recently used until `needed` bytes fit."""
        entries = []
        for name in os.listdir(self.folder):
            if not name.startswith(_ENTRY_KINDS):
                continue
            entry = f"{self.folder}/{name}"
            try:
                with open(f"{entry}/{_MARKER}") as marker:
                    entries.append((os.fstat(marker.fileno()).st_mtime, int(marker.read()), entry))
            except (FileNotFoundError, NotADirectoryError, ValueError):
                _remove_unless_held(entry)  # A killed writer or a cleaner left this.
        excess = sum(size for _, size, _ in entries) + needed - _limit()
        for used, size, entry in sorted(entries):
            disk = os.statvfs(self.folder)
            crowded = excess > 0 or disk.f_bavail * disk.f_frsize < 2 * needed
            if (crowded or used < time.time() - IDLE_SECONDS) and _remove_unless_held(entry):
                excess -= size


def _checksum(top: str) -> bytes:
    """Sum up the name, size, modification time and owner's permissions of all that is in `top`.

    `__pycache__` is left out: Python and libraries write there, and can do without what is lost.
    """
    total, folders = 0, [""]
    for folder in folders:
        # Through a descriptor, so that the system does not follow the whole path for each file.
        descriptor = os.open(top + folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for name in os.listdir(descriptor):
                if name == "__pycache__":
                    continue
                status = os.lstat(name, dir_fd=descriptor)
                facts = f"{folder}/{name} {status.st_mode & 0o700}"
                if stat.S_ISDIR(status.st_mode):
                    folders.append(f"{folder}/{name}")
                else:
                    facts += f" {status.st_size} {status.st_mtime_ns}"
                total += zlib.crc32(facts.encode(errors="replace"))
        finally:
            os.close(descriptor)
    return b"%d" % total


def _limit() -> int:
    text = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise CacheError(f"{LIMIT_VARIABLE} must be a whole number of megabytes, not {text!r}")
    return int(text) << 20


def _wait_for_lock(descriptor: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            raise OSError(f"another process has been writing there for {PATIENCE_SECONDS} s")
        time.sleep(0.02)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _size_on_disk(folder: str) -> int:
    return sum(
        os.lstat(f"{parent}/{name}").st_blocks * 512
        for parent, folders, files in os.walk(folder)
        for name in folders + files
    )


def _remove_unless_held(entry: str) -> bool:
    """Return whether the entry is gone."""
    path = f"{entry}/{_MARKER}"
    if os.path.exists(path):
        with open(path, "ab") as marker:
            if not _try_lock(marker.fileno()):
                return False
            os.unlink(path)  # First, so that nobody starts to use what is being removed.
    _remove(entry)
    return not os.path.lexists(entry)


def _remove(folder: str) -> None:
    import shutil  # Only a first start removes anything.

    shutil.rmtree(folder, ignore_errors=True)
