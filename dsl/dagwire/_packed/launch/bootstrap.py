"""A bundle's first Python: connects to Airflow, then imports dagwire straight from the file.

The launcher runs this by itself, on whatever Python it found, so it imports nothing of ours and
keeps to syntax that a Python too old for the rest can still read in order to say so.
"""

from __future__ import annotations

import _socket
import marshal
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, BinaryIO

    from dagwire._packed.protocol.wire import Wire

    Extent = tuple[int, int, int]
    """Offset from the end of the header, size, and CRC-32."""

USAGE = """\
This is a dagwire bundle. Copy it into an Airflow Dag bundle, and Airflow runs it.
  --airflow-metadata    print its manifest"""


class BundleError(Exception):
    """The bundle cannot run here. The message gives the cause, and no traceback is shown."""

    plain = True


class BundleFile:
    """Reads a bundle. It stays open, so a deploy that replaces the file changes nothing here."""

    def __init__(self, file: BinaryIO, header: dict[str, Any]) -> None:
        self.file = file
        self.header = header
        self.task_wire: Wire | None = None
        self._start = file.tell()

    def start_task(self, wire: Wire) -> None:
        """Allow libraries that are kept elsewhere to be fetched, which may need a Connection."""
        self.task_wire = wire

    def read(self, offset: int, size: int) -> bytes:
        """Read from the body, which starts after the header."""
        self.file.seek(self._start + offset)
        data = self.file.read(size)
        if len(data) != size:
            raise self.damaged()
        return data

    def checked(self, extent: Extent, deflated: bool = False) -> bytes:
        """Read an extent and verify its checksum."""
        offset, size, crc = extent
        data = self.read(offset, size)
        try:
            data = zlib.decompress(data, -zlib.MAX_WBITS) if deflated else data
        except zlib.error:
            raise self.damaged() from None
        if not size or zlib.crc32(data) != crc:
            raise self.damaged()
        return data

    def load(self, extent: Extent) -> Any:
        """Read a value that `pack` stored."""
        return marshal.loads(self.checked(extent))

    def damaged(self) -> BundleError:
        """Return the error for bytes that are not what `pack` wrote."""
        return BundleError(f"the bundle {self.file.name} is damaged: pack and deploy it again")

    def check_python(self) -> None:
        """Raise BundleError unless this is the Python that the bundle was packed for."""
        wanted = self.header["python"]
        name = sys.implementation.name + (" free-threaded" if "t" in sys.abiflags else "")
        if (name, sys.version_info[:2]) != ("cpython", wanted):
            version = f"{wanted[0]}.{wanted[1]}"
            raise BundleError(
                f"the bundle {self.file.name} needs Python {version}, but {sys.executable} is "
                f"{name} {sys.version.split()[0]}: put python{version} on Airflow's PATH, name it "
                "in DAGWIRE_PYTHON, or pack with --python-version"
            )


class RuntimeImporter:
    """Imports dagwire's modules from its archive in the bundle, with nothing unpacked."""

    def __init__(self, bundle: BundleFile) -> None:
        self._bundle = bundle
        self._modules = bundle.header["modules"]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Return the spec of one of dagwire's modules, or None for any other module."""
        if name not in self._modules:
            return None
        spec_class: Any = type(sys.__spec__)  # Importing importlib.machinery takes a millisecond.
        spec: ModuleSpec = spec_class(name, self, is_package=self._modules[name][0])
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python create the module object in its usual way."""

    def exec_module(self, module: ModuleType) -> None:
        """Run the module's stored bytecode, or its source if there is none for this Python."""
        _, source, pyc = self._modules[module.__name__]
        if pyc and self._bundle.header["bytecode"] == sys.implementation.cache_tag:
            code = marshal.loads(self._bundle.checked(pyc, deflated=True)[16:])
        else:
            code = compile(self._bundle.checked(source, deflated=True), module.__name__, "exec")
        exec(code, vars(module))

    def hand_over(self, folder: str) -> None:
        """From now on, import the same modules from the unpacked `folder`."""
        sys.meta_path.remove(self)
        for name, (is_package, _, _) in self._modules.items():
            if is_package and name in sys.modules:
                sys.modules[name].__path__ = [f"{folder}/{name.replace('.', '/')}"]


def connect(address: str) -> _socket.socket:
    """Connect to one of the supervisor's sockets, given as HOST:PORT."""
    host, _, port = address.rpartition(":")
    connection = _socket.socket()
    try:
        # Give the host as bytes, because text would make Python import the IDNA codec.
        connection.connect((host.encode(), int(port)))
    except (OSError, ValueError, OverflowError) as error:
        raise BundleError(f"cannot connect to Airflow at {address}: {error}") from None
    return connection


def main(file: BinaryIO, header: dict[str, Any]) -> None:
    """Do what the command line asks. The launcher has read `header` from `file`."""
    bundle = BundleFile(file, header)
    del sys.argv[0]
    arguments = dict(argument.partition("=")[::2] for argument in sys.argv[1:])
    try:
        if "--airflow-metadata" in arguments:
            sys.stdout.buffer.write(bundle.checked(header["metadata"]))
            return
        if not (arguments.get("--comm") and arguments.get("--logs")):
            print(USAGE, file=sys.stderr)
            sys.exit(2)
        # Connect before importing: Airflow allows 10 s.
        comm, logs = connect(arguments["--comm"]), connect(arguments["--logs"])
        importer = RuntimeImporter(bundle)
        sys.meta_path.insert(0, importer)
        try:
            from dagwire._packed.launch.packed_bundle import PackedBundle
            from dagwire._packed.launch.serving import serve

            packed = PackedBundle(bundle, importer)
            serve(comm, logs, packed.catalogue, packed.stored_dags, bundle.start_task)
        except Exception:
            bundle.check_python()
            raise
    except BundleError as error:
        sys.exit(f"dagwire: {error}")
