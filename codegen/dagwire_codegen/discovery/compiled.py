"""Keeps a project's compiled modules in dagwire's cache, so that only edited ones compile again.

Python's own .pyc files will not do. It trusts one after an edit that keeps the size and the second,
and a command that changes no file cannot write them.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from contextlib import suppress
from importlib.util import source_hash
from pathlib import Path
from types import CodeType

from dagwire._packed.launch.cache_folder import CacheError, private_folder
from dagwire._problems import DagError
from dagwire_codegen.files import write_atomically

_MOST_FILES = 4096
"""Each module has one of this many places, so the cache never needs cleaning."""


class CompiledModules:
    """Compiles modules, or finds them in the cache. Without a cache, it only takes longer."""

    def __init__(self) -> None:
        self._folder: str | None = None
        with suppress(CacheError):
            self._folder = private_folder("compiled")

    def code(self, source: bytes, path: str) -> CodeType:
        """Return the code of the module that has this source and is at this path."""
        if self._folder is None:
            return _compiled(source, path)
        place = os.fsencode(path)
        file = Path(self._folder, str(zlib.crc32(place) % _MOST_FILES))
        # The hash also depends on Python's version.
        digest = source_hash(b"%d\0%b\0%b" % (sys.flags.optimize, place, source))
        with suppress(OSError, EOFError, ValueError):
            if (stored := file.read_bytes()).startswith(digest):
                found: CodeType = marshal.loads(stored[len(digest) :])
                return found
        code = _compiled(source, path)
        if not sys.dont_write_bytecode:
            with suppress(DagError):
                write_atomically(file, [digest, marshal.dumps(code)], 0o600)
        return code


def _compiled(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)
