"""Writing files so that a reader, or the run after a crash, never sees half of one."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dagwire._problems import DagError, Problem, shown_path

Content = bytes | list[bytes]


def write_atomically(path: Path, data: Content, mode: int = 0o666) -> None:
    """Replace `path` in one step. The umask applies to `mode`. Raises DagError on failure."""
    change_files({path: data}, mode)


def change_files(changes: Mapping[Path, Content | None], mode: int = 0o666) -> None:
    """Write each file, or remove it for None. On a full disk, none of them changes."""
    drafts: dict[Path, Path] = {}
    try:
        for path, data in changes.items():
            if data is not None:
                drafts[path] = path.with_name(f".dagwire-{os.urandom(6).hex()}.tmp")
                descriptor = os.open(drafts[path], os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
                with open(descriptor, "wb") as file:
                    file.writelines([data] if isinstance(data, bytes) else data)
        for path in changes:
            if path in drafts:
                os.replace(drafts[path], path)
                del drafts[path]
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        message = f"cannot write {shown_path(str(path))}: {error.strerror}"
        raise DagError([Problem(message)]) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
