"""Fills a cache entry from one of the bundle's archives. Only a first start imports this."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import BundleFile

_CHUNK = 1 << 20

# Not compileall: on a full disk it leaves truncated files, and it reports that as it does a
# template that is not meant to compile. Packages' own tests, half of pandas, are never imported.
_COMPILER = """
import marshal, os
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
for parent, folders, files in os.walk("."):
    folders[:] = sorted(set(folders) - {"tests"})
    for path in sorted(f"{parent}/{name}" for name in files if name.endswith(".py")):
        with open(path, "rb") as file:
            source = file.read()
        try:
            code = compile(source, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            continue
        os.makedirs(f"{parent}/__pycache__", exist_ok=True)
        with open(cache_from_source(path), "wb") as file:
            unchecked = (1).to_bytes(4, "little")
            file.write(MAGIC_NUMBER + unchecked + source_hash(source) + marshal.dumps(code))
"""


def unpack(bundle: BundleFile, kind: str, folder: str) -> None:
    """Verify one of the bundle's archives and extract it into `folder`, which is empty."""
    # A copy, because the zip format looks for its index at the end of a file.
    with tempfile.TemporaryFile(dir=folder) as copy:
        if isinstance(bundle.header["archives"][kind][0], int):
            _copy_from_bundle(bundle, kind, copy)
        else:  # The archive has an address in place of an offset. Only then is this import needed.
            from dagwire._packed.libraries.fetching import fetch_libraries

            fetch_libraries(bundle, copy)
        with zipfile.ZipFile(copy) as archive:
            for member in archive.infolist():
                path = archive.extract(member, folder)
                if member.external_attr >> 16 & 0o100:
                    os.chmod(path, 0o755)
    if kind in bundle.header["to_compile"]:
        compile_folder(folder)


def _copy_from_bundle(bundle: BundleFile, kind: str, copy: IO[bytes]) -> None:
    offset, size, digest, _ = bundle.header["archives"][kind]
    seen = hashlib.sha256()
    for start in range(offset, offset + size, _CHUNK):
        chunk = bundle.read(start, min(_CHUNK, offset + size - start))
        seen.update(chunk)
        copy.write(chunk)
    if seen.hexdigest() != digest:
        raise bundle.damaged()


def compile_folder(folder: str, meanwhile: Callable[[], None] = lambda: None) -> None:
    """Write bytecode that is the same every time and that Python never checks against the source.

    In a new process, since marshal's output depends on which strings a process has interned.
    `meanwhile` is called while that process works.
    """
    command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", _COMPILER]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as compiler:
        try:
            meanwhile()
            errors = compiler.communicate()[1]
        finally:
            compiler.kill()  # After an error or a signal, nobody should wait for it.
    if compiler.returncode:
        said = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(f"cannot write bytecode: {said or f'status {compiler.returncode}'}")
