"""Makes a bundle's three zip archives, and caches those of the runtime and the libraries."""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from dagwire._packed.launch import unpacking
from dagwire._packed.launch.cache import Cache
from dagwire._problems import DagError, Problem
from dagwire_codegen.packing.dependencies import forget_this_machine, install_dependencies
from dagwire_codegen.packing.project import ProjectFolder
from dagwire_codegen.packing.worker import WorkerSpec

_RUNTIME_PACKAGES = ("dagwire", "dagwire_generated")
_FOR_A_PARSE = ("dagwire/__pycache__/", "dagwire/_packed/")


class Archive(NamedTuple):
    """A folder that holds a tree of files and, once it is sealed, their zip."""

    folder: Path
    is_installed: bool = False
    """Whether it holds libraries. Checks and errors tell those from the user's code by the path."""

    @property
    def tree(self) -> Path:
        """The files as a worker will have them."""
        return self.folder / ("site-packages" if self.is_installed else "tree")

    @property
    def zip(self) -> Path:
        """The file that `seal` writes."""
        return self.folder / "archive.zip"

    def seal(self, worker: WorkerSpec) -> None:
        """Compile and zip what is in `tree`."""
        sources = [file for file in _files(self.tree) if not _is_bytecode(file)]
        with zipfile.ZipFile(self.zip, "w") as archive:
            if worker.bytecode:  # With large libraries, compiling and zipping each take a minute.
                unpacking.compile_folder(str(self.tree), lambda: self._add(archive, sources))
            else:
                self._add(archive, sources)
            self._add(archive, filter(_is_bytecode, _files(self.tree)))
        with self.zip.open("rb") as sealed:
            (self.folder / "digest").write_text(hashlib.file_digest(sealed, "sha256").hexdigest())

    def read(self) -> tuple[bytes, str]:
        """Return the zip and its SHA-256. Raises DagError if it has changed."""
        data = self.zip.read_bytes()
        digest = hashlib.sha256(data).hexdigest()
        if digest != (self.folder / "digest").read_text():
            message = "an archive in dagwire's cache is damaged"
            raise DagError([Problem(message, fix=f"delete {self.folder.parent}")])
        return data, digest

    def _add(self, archive: zipfile.ZipFile, files: Iterable[Path]) -> None:
        for file in files:
            member = zipfile.ZipInfo(self._name(file))  # Dated 1980, whenever it was written.
            member.compress_type = zipfile.ZIP_DEFLATED
            status = file.stat()
            member.file_size = status.st_size
            member.external_attr = (0o100755 if status.st_mode & 0o100 else 0o100644) << 16
            with file.open("rb") as source, archive.open(member, "w") as destination:
                shutil.copyfileobj(source, destination)

    def _name(self, file: Path) -> str:
        name = file.relative_to(self.tree).as_posix()
        if name != name.encode(errors="replace").decode():
            raise DagError([Problem(f"the file name {name!a} is not UTF-8", fix="rename the file")])
        return name


def runtime_archive(cache: Cache, worker: WorkerSpec) -> Archive:
    """Archive the runtime of the dagwire that is running now."""
    contents = {}
    for package in _RUNTIME_PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for file in sorted(folder.rglob("*.py")):
            contents[file.relative_to(folder.parent)] = file.read_bytes()
    # For `importlib.metadata`. With no entry point, a carried Airflow loads no plugin of ours.
    version = metadata.version("dagwire")
    about = f"Metadata-Version: 2.1\nName: dagwire\nVersion: {version}\n"
    contents[Path(f"dagwire-{version}.dist-info/METADATA")] = about.encode()

    def write(tree: Path) -> None:
        for name, content in contents.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(content)

    listing = b"\n".join(
        bytes(name) + hashlib.sha256(content).digest() for name, content in contents.items()
    )
    return _cached(cache, "runtime", listing, sum(map(len, contents.values())), worker, write)


def with_little_bytecode(runtime: bytes) -> tuple[bytes, str]:
    """Return the runtime's zip with only the bytecode that a parse may need, and its SHA-256.

    That halves it. A worker compiles the rest once, when it unpacks the runtime.
    """
    written = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(runtime)) as whole, zipfile.ZipFile(written, "w") as lean:
        for member in whole.infolist():
            if member.filename.startswith(_FOR_A_PARSE) or not _is_bytecode(Path(member.filename)):
                lean.writestr(member, whole.read(member))
    return written.getvalue(), hashlib.sha256(written.getvalue()).hexdigest()


def libraries_archive(
    cache: Cache, project: ProjectFolder, worker: WorkerSpec, work: Path
) -> Archive:
    """Install and archive the dependencies. The cache saves compiling and zipping them again."""
    install_dependencies(project, worker, work)
    listing = forget_this_machine(work)
    size = sum(int(line.rpartition(b",")[2] or 0) for line in listing.splitlines())

    def write(tree: Path) -> None:
        try:
            shutil.move(work, tree)
        except shutil.Error as error:  # It lists every file that failed.
            raise OSError(error.args[0][0][-1]) from None

    return _cached(cache, "libraries", listing, size, worker, write)


def _cached(
    cache: Cache,
    kind: str,
    listing: bytes,
    size: int,
    worker: WorkerSpec,
    write: Callable[[Path], object],
) -> Archive:
    def fill(folder: str) -> None:
        archive = Archive(Path(folder), is_installed=True)
        write(archive.tree)
        archive.seal(worker)

    tools = f"{sys.version} {zlib.ZLIB_RUNTIME_VERSION} {worker.bytecode}".encode()
    recipe = Path(__file__).read_bytes() + Path(unpacking.__file__).read_bytes()
    key = hashlib.sha256(tools + recipe + listing).hexdigest()[:32]
    return Archive(Path(cache.provide(f"{kind}-{key}", 2 * size, fill)), is_installed=True)


def _is_bytecode(file: Path) -> bool:
    return file.parent.name == "__pycache__"


def _files(tree: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(tree):
        folders.sort()
        yield from (Path(parent, name) for name in sorted(files))
