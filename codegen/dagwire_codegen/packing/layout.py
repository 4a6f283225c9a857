"""The bytes of a bundle.

    launcher    a /bin/sh script, padded to LAUNCHER_SIZE
    header      a line "FORMAT size crc", then a marshalled dict: the bootstrap, and offsets
    body        the archives, how to import the project, the finished Dags and the task index
    sources     from here on, the regions that Airflow defines
    metadata
    trailer

The bootstrap and the runtime travel with the data that they read, so FORMAT only has to change
when the launcher's way of finding the header does, or a tool outside could misread the rest.
"""

from __future__ import annotations

import hashlib
import io
import marshal
import os
import struct
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from dagwire._packed.launch.index import MARSHAL_VERSION

if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import Extent
    from dagwire._packed.libraries.remote import Address

FORMAT = 1
LAUNCHER_SIZE = 2048
_AIRFLOW_MAGIC = b"AFBNDL01"
_AIRFLOW_TRAILER = struct.Struct("<III32s12x8s")
_AIRFLOW_TRAILER_VERSION = 1
_ZIP_LOCAL_HEADER = struct.Struct("<26xHH")
_PYC_HEADER_SIZE = 16

_SIGNATURE = "#!/bin/sh\n# A dagwire bundle"
# Nothing from the project is written into the script. -I and -S keep PYTHONPATH, the working
# folder and Airflow's site-packages out of sight.
_LAUNCHER = """\
{signature}, format {format}. Made by `dagwire pack`; do not edit.
for python in "$DAGWIRE_PYTHON" python{version} python3; do
    if command -v "$python" >/dev/null 2>&1; then
        exec "$python" -I -S -c '
import marshal, sys, zlib
if sys.version_info < (3, 7):
    sys.exit("dagwire: this bundle needs Python {version}, but " + sys.executable + " is far older")
file = open(sys.argv[1], "rb")
file.seek({size})
line = file.readline(64).split()
valid = len(line) == 3 and line[0] == b"{format}" and line[1].isdigit() and len(line[1]) < 9
header = file.read(int(line[1])) if valid else b""
if not valid or str(zlib.crc32(header)).encode() != line[2]:
    sys.exit("dagwire: the bundle " + file.name + " is damaged: pack and deploy it again")
header = marshal.loads(header)
source, code = header["bootstrap"]
scope = dict(__name__="dagwire._packed.launch.bootstrap")
exec(marshal.loads(code) if header["bytecode"] == sys.implementation.cache_tag else source, scope)
scope["main"](file, header)
' "$0" "$@"
    elif [ -n "$python" ] && [ "$python" = "$DAGWIRE_PYTHON" ]; then
        printf 'dagwire: DAGWIRE_PYTHON names %s, which is not a program\\n' "$python" >&2
        exit 127
    fi
done
echo 'dagwire: this bundle needs Python {version}: put it on PATH or name it in DAGWIRE_PYTHON' >&2
exit 127
"""


class BundleWriter:
    """Collects the body, then puts the header before it and Airflow's regions after it."""

    def __init__(self, python: tuple[int, int], bytecode: str | None) -> None:
        self.header: dict[str, Any] = {"python": python, "bytecode": bytecode, "archives": {}}
        self.header["to_compile"] = [] if bytecode else ["runtime", "libraries", "project"]
        self._body: list[bytes] = []
        self._size = 0

    def append(self, data: bytes) -> Extent:
        """Add these bytes to the body, and return their offset, length and checksum."""
        return self._place(data), len(data), zlib.crc32(data)

    def store(self, value: Any) -> Extent:
        """Add a marshalled value to the body, and return where it is."""
        return self.append(marshal.dumps(value, MARSHAL_VERSION))

    def add_archive(
        self, kind: str, data: bytes, digest: str, address: Address | None = None
    ) -> None:
        """Add a zip to the body. With `address`, record only where a worker fetches it."""
        place = self._place(data) if address is None else tuple(address)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked_size = sum(member.file_size for member in archive.infolist())
            self.header["archives"][kind] = (place, len(data), digest, unpacked_size)
            if kind == "runtime" and isinstance(place, int):
                self._index_runtime(archive, data, place)

    def finish(self, sources: bytes, metadata: bytes) -> list[bytes]:
        """Return the whole file in pieces. To join them would copy every library once more."""
        self.header["metadata"] = self.append(metadata)
        header = marshal.dumps(self.header, MARSHAL_VERSION)
        launcher = _LAUNCHER.format(
            signature=_SIGNATURE,
            format=FORMAT,
            version="{}.{}".format(*self.header["python"]),
            size=LAUNCHER_SIZE,
        ).encode()
        line = b"%d %d %d\n" % (FORMAT, len(header), zlib.crc32(header))
        executable = [launcher.ljust(LAUNCHER_SIZE, b"\n"), line, header, *self._body]
        digest = hashlib.sha256()
        for part in executable:
            digest.update(part)
        trailer = _AIRFLOW_TRAILER.pack(
            len(sources), len(metadata), _AIRFLOW_TRAILER_VERSION, digest.digest(), _AIRFLOW_MAGIC
        )
        return [*executable, sources, metadata, trailer]

    def _place(self, data: bytes) -> int:
        self._body.append(data)
        self._size += len(data)
        return self._size - len(data)

    def _index_runtime(self, archive: zipfile.ZipFile, data: bytes, offset: int) -> None:
        """Record where each module is, so that the bootstrap need not read the zip."""
        extents = {}
        for member in archive.infolist():
            lengths = _ZIP_LOCAL_HEADER.unpack_from(data, member.header_offset)
            start = member.header_offset + _ZIP_LOCAL_HEADER.size + sum(lengths)
            extents[member.filename] = (offset + start, member.compress_size, member.CRC)
        self.header["modules"] = dict(
            self._module(PurePosixPath(name), extents) for name in extents if name.endswith(".py")
        )
        bootstrap = PurePosixPath("dagwire/_packed/launch/bootstrap.py")
        pyc = archive.read(self._pyc(bootstrap)) if self.header["bytecode"] else b""
        self.header["bootstrap"] = (archive.read(str(bootstrap)), pyc[_PYC_HEADER_SIZE:])

    def _module(
        self, file: PurePosixPath, extents: Mapping[str, Extent]
    ) -> tuple[str, tuple[bool, Extent, Extent | None]]:
        is_package = file.name == "__init__.py"
        name = ".".join((file.parent if is_package else file.with_suffix("")).parts)
        return name, (is_package, extents[str(file)], extents.get(self._pyc(file)))

    def _pyc(self, file: PurePosixPath) -> str:
        return f"{file.parent}/__pycache__/{file.stem}.{self.header['bytecode']}.pyc"


def is_bundle(path: str | os.PathLike[str]) -> bool:
    """Whether `dagwire pack` wrote this file."""
    with Path(path).open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE.encode()
