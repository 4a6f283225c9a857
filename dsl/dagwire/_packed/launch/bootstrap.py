"""A bundle's first Python: connects to Airflow, then imports dagwire straight from the file.

The launcher runs this by itself, on whatever Python it found, so it imports nothing of ours and
keeps to syntax that a Python too old for the rest can still read in order to say so.
"""

from __future__ import annotations

import _socket
import marshal
import posix
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, BinaryIO

    Extent = tuple[int, int, int]
    """Offset from the end of the header, size, and CRC-32."""

USAGE = """\
This is a dagwire bundle. Copy it into an Airflow Dag bundle, and Airflow runs it.
  --airflow-metadata    print its manifest"""

_LAST_CORE_FIELD = 36
_MANY_CORES = 1024


class BundleError(Exception):
    """The bundle cannot run here. The message is the whole story."""

    plain = True


class BundleFile:
    """Stays open, so that a deploy that replaces the file cannot change what this process reads."""

    def __init__(self, file: BinaryIO, header: dict[str, Any]) -> None:
        self.file = file
        self.header = header
        self._start = file.tell()

    def read(self, offset: int, size: int) -> bytes:
        self.file.seek(self._start + offset)
        data = self.file.read(size)
        if len(data) != size:
            raise self.damaged()
        return data

    def checked(self, extent: Extent, deflated: bool = False) -> bytes:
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
        return marshal.loads(self.checked(extent))

    def damaged(self) -> BundleError:
        return BundleError(f"the bundle {self.file.name} is damaged: pack and deploy it again")

    def check_python(self) -> None:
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
        if name not in self._modules:
            return None
        spec_class: Any = type(sys.__spec__)  # Importing importlib.machinery takes a millisecond.
        spec: ModuleSpec = spec_class(name, self, is_package=self._modules[name][0])
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _, source, pyc = self._modules[module.__name__]
        if self._bundle.header["bytecode"] == sys.implementation.cache_tag:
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
    host, _, port = address.rpartition(":")
    connection = _socket.socket()
    try:
        # As bytes, since text would import the IDNA codec.
        connection.connect((host.encode(), int(port)))
    except (OSError, ValueError, OverflowError) as error:
        raise BundleError(f"cannot connect to Airflow at {address}: {error}") from None
    return connection


def step_aside() -> None:
    """Leave the supervisor's core, so that our imports and its checks run side by side.

    When no core is idle, Linux keeps a new process on its parent's, and the two take turns.
    """
    if sys.platform != "linux":
        return
    try:
        with open(f"/proc/{posix.getppid()}/stat", "rb", buffering=0) as status:
            theirs = int(status.read().rpartition(b")")[2].split()[_LAST_CORE_FIELD])
        allowed = posix.sched_getaffinity(0)
        posix.sched_setaffinity(0, allowed - {theirs})
        # Naming every core leaves the task free to follow a container's share as it changes.
        posix.sched_setaffinity(0, range(max(_MANY_CORES, max(allowed) + 1)))
        if posix.sched_getaffinity(0) != allowed:
            posix.sched_setaffinity(0, allowed)
    except (OSError, IndexError):  # There is one core, or a sandbox forbids it.
        pass


def main(file: BinaryIO, header: dict[str, Any]) -> None:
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
        step_aside()
        importer = RuntimeImporter(bundle)
        sys.meta_path.insert(0, importer)
        try:
            from dagwire._packed.launch.packed_catalogue import PackedCatalogue
            from dagwire._packed.launch.serving import serve

            serve(comm, logs, PackedCatalogue(bundle, importer))
        except Exception:
            bundle.check_python()
            raise
    except BundleError as error:
        sys.exit(f"dagwire: {error}")
