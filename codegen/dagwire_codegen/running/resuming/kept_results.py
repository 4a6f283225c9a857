"""The file in the project's `.dagwire/` that holds one Dag's last results.

It is replaced in one step when a run starts, and gets a line as each task instance ends, so a run
that is killed can be resumed. Each line has a checksum, and a damaged one is passed over. Of two
runs at once each has its own file, and that of the later one stays.
"""

from __future__ import annotations

import fcntl
import os
import threading
import zlib
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import msgspec
from msgspec import Struct

from dagwire._model.plan import DagPlan
from dagwire._problems import DagError, shown_path
from dagwire._values.tables.reference import references_in
from dagwire_codegen.files import write_atomically
from dagwire_codegen.terminal.text import echo, paint

T = TypeVar("T")
InstanceKey: TypeAlias = tuple[str, int, int]
"""Task id, loop pass, map index."""

FOLDER_NAME = ".dagwire"
_FORMAT_VERSION = 1
_MOST_LINES_WAITING = 200


class Header(Struct):
    """What all the kept results have in common."""

    run_id: str
    salt: str
    """Goes into every digest of a value that may be a secret."""
    params_and_dates: str
    """A digest."""
    libraries: list[str] = []
    """The installed packages, each with its version."""
    version: int = _FORMAT_VERSION


class KeptEntry(Struct, omit_defaults=True, gc=False):
    """How one task instance ended, and what that depended on."""

    key: InstanceKey
    state: str
    stamp: str = ""
    """Stands for this very outcome in the `inputs` of the tasks after it."""
    code: str = ""
    inputs: str = ""
    """A digest of its wiring and of its upstreams' stamps."""
    reads: list[tuple[list[Any], str]] = []
    """What else it asked for, such as a Variable, and a digest of the answer."""
    value: Any = None
    xcoms: dict[str, Any] = {}
    writes: list[tuple[list[Any], Any]] = []
    """The Variables and the asset state that it set."""
    extras: list[dict[str, Any]] = []
    """Of the event of each outlet."""
    skipped: list[str] = []
    skipped_for_item: list[str] = []
    stops_loop: bool | None = None
    is_mock: bool = False
    must_repeat: bool = False
    """It did something that cannot be done again from here, such as starting another Dag."""
    is_torn_down: bool = False
    holds_secret: bool = False
    """Its result is left out for that reason."""

    def files(self) -> Iterator[str]:
        """Yield the path of each table or file that it refers to."""
        for reference in references_in([self.value, self.xcoms]):
            yield reference["url"].removeprefix("file://")


class KeptResults:
    """One Dag's kept results. A failure to read or write them never fails the run."""

    def __init__(self, project: Path, plan: DagPlan) -> None:
        # Two folders of one project may each have a Dag of this id.
        file = os.path.relpath(plan.site.locate().path, project)
        name = f"{plan.id[:100]}-{zlib.crc32(os.fsencode(file)):08x}"
        self._folder = project / FOLDER_NAME / name
        self._path, self.tables = self._folder / "results", self._folder / "tables"
        self.header: Header | None = None
        self.entries: dict[InstanceKey, KeptEntry] = {}
        self._lock: int | None = None
        self._file: int | None = None
        self._lines = 0
        self._writing = threading.Lock()
        self._unwritten = deque[bytes]()

    def load(self) -> None:
        """Read what the last run has kept."""
        with suppress(OSError):
            self._share()
            with open(self._path, "rb") as file:
                header = _parsed(file.readline(), Header)
                if header and header.version == _FORMAT_VERSION:
                    entries = filter(None, (_parsed(line, KeptEntry) for line in file))
                    self.header, self.entries = header, {each.key: each for each in entries}

    def start(self, header: Header) -> bool:
        """Replace the Dag's file with the entries held so far. Returns False if that fails."""
        self.header = header
        try:
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(0o700, exist_ok=True)
                folder.chmod(0o700)
            if not (ignore := self._folder.with_name(".gitignore")).exists():
                write_atomically(ignore, b"*\n", 0o600)
            self._share()
            self._replace()
        except OSError as error:
            self._give_up(error)
        except DagError as error:
            self._give_up(error.__context__)
        return self._file is not None

    def add(
        self, entry: KeptEntry, secrets: Collection[str] = (), *, may_wait: bool = False
    ) -> None:
        """Keep an entry in place of the instance's earlier one, unless it holds a secret.

        With `may_wait`, it is written with the next ones, which is cheaper for many quick items.
        """
        line = _line(entry)
        if secrets:
            held = msgspec.json.encode([entry.value, entry.xcoms, entry.writes, entry.extras])
            if any(msgspec.json.encode(each)[1:-1] in held for each in secrets):
                entry = KeptEntry(entry.key, entry.state, holds_secret=True)
                line = _line(entry)
        self.entries[entry.key] = entry
        self._lines += 1
        self._unwritten.append(line)
        if not may_wait or len(self._unwritten) >= _MOST_LINES_WAITING:
            self.flush()

    def flush(self) -> None:
        """Write the lines that wait."""
        with self._writing:
            lines = b"".join([self._unwritten.popleft() for _ in range(len(self._unwritten))])
        try:
            if lines and self._file is not None and os.write(self._file, lines) < len(lines):
                raise OSError(0, "No space left on device")
        except OSError as error:
            self._give_up(error)

    def close(self) -> None:
        """Remove the lines and the tables that no entry needs, unless another run is going on."""
        self.flush()
        with suppress(OSError):
            if self._lock is not None and self._file is not None and self._is_current(self._file):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if self._lines > len(self.entries):
                    self._replace()
                self._remove_unused_files()
        for descriptor in (self._file, self._lock):
            if descriptor is not None:
                os.close(descriptor)
        self._file = self._lock = None

    def _is_current(self, descriptor: int) -> bool:
        return os.path.samestat(os.fstat(descriptor), self._path.stat())

    def _share(self) -> None:
        """Keep other runs from removing the tables that this one uses."""
        if self._lock is None:
            self._lock = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(self._lock, fcntl.LOCK_SH)

    def _replace(self) -> None:
        draft = self._path.with_name(f"draft-{os.urandom(6).hex()}")
        if self._file is not None:
            os.close(self._file)
            self._file = None
        self._file = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        with open(self._file, "ab", closefd=False) as file:
            file.writelines(map(_line, [self.header, *self.entries.values()]))
        draft.replace(self._path)
        self._lines = len(self.entries)

    def _remove_unused_files(self) -> None:
        needed = {str(self._path)}
        if self.tables.exists():
            needed.update(path for entry in self.entries.values() for path in entry.files())
        needed = set(map(os.path.realpath, needed))
        for folder, _, names in os.walk(self._folder.resolve(), topdown=False):
            for path in {os.path.join(folder, name) for name in names} - needed:
                os.unlink(path)
            with suppress(OSError):  # A folder that is not empty stays.
                os.rmdir(folder)

    def _give_up(self, error: BaseException | None) -> None:
        """Stop keeping results, and delete the earlier ones, since this run may outdate them."""
        # The descriptor stays open: an item on another thread may be writing to it.
        self._file = None
        with suppress(OSError):
            self._path.unlink()
        where, why = shown_path(str(self._folder.parent)), getattr(error, "strerror", error)
        echo(
            paint(f"results are not kept, as {where} cannot be written: {why}", dim=True), err=True
        )


def _line(record: object) -> bytes:
    text = msgspec.json.encode(record)
    return b"%08x %b\n" % (zlib.crc32(text), text)


def _parsed(line: bytes, kind: type[T]) -> T | None:
    text = line[9:-1]
    with suppress(msgspec.DecodeError):
        if line[:8] == b"%08x" % zlib.crc32(text):
            return msgspec.json.decode(text, type=kind)
    return None
