"""The steps of `dagwire pack`, in order."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from dagwire._packed.launch.cache import Cache, CacheError
from dagwire._packed.launch.index import write_index
from dagwire._packed.libraries.remote import Address
from dagwire._packed.records import ProjectRecord
from dagwire._problems import DagError, Problem, Remark, shown_path
from dagwire_codegen.checks.machine import Reading
from dagwire_codegen.discovery.candidates import dag_sources
from dagwire_codegen.files import write_atomically
from dagwire_codegen.loading import load_project, top_folder
from dagwire_codegen.packing.archives import (
    Archive,
    libraries_archive,
    runtime_archive,
    with_little_bytecode,
)
from dagwire_codegen.packing.build import Build, BuildRequest
from dagwire_codegen.packing.carrying import Carrying, build_project
from dagwire_codegen.packing.contents import Contents, choose_files, copy_files
from dagwire_codegen.packing.layout import BundleWriter, is_bundle
from dagwire_codegen.packing.manifest import airflow_regions
from dagwire_codegen.packing.omissions import describe_omissions
from dagwire_codegen.packing.project import ProjectFolder, find_project, write_metadata
from dagwire_codegen.packing.publishing import publish
from dagwire_codegen.packing.stock_dags import refuse_disagreements
from dagwire_codegen.packing.task_imports import missing_imports
from dagwire_codegen.packing.worker import WorkerSpec
from dagwire_codegen.sources import Source
from dagwire_codegen.terminal import counted
from dagwire_codegen.twins import twins_under

_MOST_LISTED = 30


class PackOptions(NamedTuple):
    """What the user asked of `pack`."""

    queue: str = "dagwire"
    dynamic: bool = False
    source: str | None = None
    """The main file's name in Airflow's Code view."""
    worker: WorkerSpec = WorkerSpec()
    libraries: Address | None = None
    """The store that gets the libraries, if the bundle is not to hold them."""
    with_airflow: bool = False
    """Whether Airflow's own task runner also runs the Dags that could do without it."""


class Packed(NamedTuple):
    """What `pack` reports about the bundle that it wrote."""

    size: int
    dags: int
    handlers: int
    queues: list[str]
    readings: list[Reading]
    """With any, the bundle builds its Dags where it runs."""
    on_airflow: Sequence[str]
    """The ids of the Dags that the bundle's own Airflow runs."""


def pack(
    path: Path,
    output: Path,
    options: PackOptions,
    progress: Callable[[str], None] = lambda step: None,
) -> Packed:
    """Write the bundle of the Dags under `path`. After a DagError, `output` is as it was."""
    _check_replaceable(output)
    path = Path(os.path.abspath(path))
    sources = _sources(path)
    project = find_project(top_folder(path), sources)
    contents = choose_files(project.path)
    _refuse_left_out_dags(project, sources, contents)
    for line in describe_omissions(project.path, contents):
        progress(f"note: {line}")
    try:
        with Cache("packing") as cache, tempfile.TemporaryDirectory(prefix="dagwire-") as scratch:
            work = Path(scratch).resolve()
            worker = options.worker
            progress(f"Installing dependencies for Python {worker.version} on {worker.platform}")
            archives = _runtime_and_libraries(cache, project, worker, work / "worker")
            progress(_libraries_line(archives["libraries"]))
            # The Dags are built by this Python, which needs libraries that it can load.
            ours = (
                archives
                if worker == WorkerSpec()
                else _runtime_and_libraries(cache, project, WorkerSpec(), work / "us")
            )

            copy = archives["project"] = Archive(work / "project")
            progress(f"Archiving {counted(len(contents.files), 'project file')}")
            copy_files(project.path, contents, copy.tree)
            write_metadata(project, copy.tree)
            copy.seal(worker)

            progress("Building the Dags twice")
            request = BuildRequest(
                path=str(path),
                project=str(project.path),
                record=_record(project, sources),
                queue=options.queue,
                runtime=str(ours["runtime"].tree),
                libraries=str(ours["libraries"].tree),
                result=str(work / "build"),
            )
            with ThreadPoolExecutor(1) as meanwhile:
                zips = {kind: meanwhile.submit(each.read) for kind, each in archives.items()}
                # If the cache already had these libraries, uv's new copy is not needed.
                meanwhile.submit(shutil.rmtree, work / "worker", ignore_errors=True)
                build, carrying = build_project(
                    request,
                    copy.tree,
                    work,
                    with_airflow=options.with_airflow,
                    dynamic=options.dynamic,
                )
            _check_build(build, options)
            libraries = archives["libraries"].tree
            if missing := missing_imports(project, sources, copy.tree, libraries, build.imported):
                raise DagError(missing)
            refuse_disagreements(build.shared, project.path, progress)
            read = {kind: each.result() for kind, each in zips.items()}
            writer = _writer_of(read, options, progress)
            parts = _assemble(writer, project, sources, build, carrying, options)
    except CacheError as error:
        raise DagError([Problem(str(error))]) from None
    output.parent.mkdir(parents=True, exist_ok=True)
    _check_replaceable(output)
    write_atomically(output, parts, mode=0o777)
    counts = sum(map(len, parts)), len(build.dags), len(build.handlers)
    return Packed(*counts, build.queues, build.readings, carrying.dags)


def list_contents(path: Path) -> Contents:
    """Return the project's files that `pack` would carry, and those it would leave out."""
    path = Path(os.path.abspath(path))
    return choose_files(find_project(top_folder(path), _sources(path)).path)


def _sources(path: Path) -> list[Source]:
    sources = dag_sources(path, twins_under(path).with_dags)
    if not sources:
        load_project(path, refresh=False)  # This raises the error that says why there is no Dag.
    return sources


def _refuse_left_out_dags(
    project: ProjectFolder, sources: Sequence[Source], contents: Contents
) -> None:
    """Refuse a Dag whose own file stays out of the bundle."""
    names = [project.relative(source.path) for source in sources]
    for path, reason in contents.left_out.items():
        for name in names:
            if name == path or (path.endswith("/") and name.startswith(path)):
                message = f"{name} has Dags, but it stays out of the bundle ({reason.value})"
                fix = "add it to [tool.dagwire] include, or pack a PATH that does not hold it"
                raise DagError([Problem(message, fix=fix)])


def _check_build(build: Build, options: PackOptions) -> None:
    """Refuse a build that cannot be shipped with these options."""
    if build.strays and not options.dynamic:
        message = f"the Dags import {build.strays[0]}, which is outside the project"
        fix = "move or link it into the project, or make it a dependency"
        raise DagError([Problem(message, fix=fix)])
    if options.libraries and (options.dynamic or build.readings):
        message = "a dynamic bundle needs its libraries at every parse, which fetches none"
        causes = tuple(
            Remark(f"the wiring reads {each.what}", each.place) for each in build.readings
        )
        fix = "leave out --libraries, or make the wiring depend only on the project's files"
        raise DagError([Problem(message, remarks=causes, fix=fix)])


def _record(project: ProjectFolder, sources: Sequence[Source]) -> ProjectRecord:
    """Describe how to import the bundle's copy of the project."""
    relative = project.relative
    named = [(relative(source.path), relative(source.root), source.module) for source in sources]
    return ProjectRecord(named, project.roots)


def _libraries_line(libraries: Archive) -> str:
    names = sorted(info.stem for info in libraries.tree.glob("*.dist-info"))
    if len(names) == 1:
        return "No dependencies in pyproject.toml or requirements.txt: carrying only the runtime"
    if len(names) > _MOST_LISTED:
        airflows = [name for name in names if name.startswith("apache_airflow")]
        among = f", among them {', '.join(airflows)}" if airflows else ""
        return f"Carrying {len(names)} packages{among}"
    return f"Carrying {', '.join(names)}"


def _runtime_and_libraries(
    cache: Cache, project: ProjectFolder, worker: WorkerSpec, work: Path
) -> dict[str, Archive]:
    libraries = libraries_archive(cache, project, worker, work)
    return {"runtime": runtime_archive(cache, worker), "libraries": libraries}


def _writer_of(
    zips: dict[str, tuple[bytes, str]], options: PackOptions, progress: Callable[[str], None]
) -> BundleWriter:
    """Start the bundle with its archives. The libraries go to their store, if there is one."""
    writer = BundleWriter(options.worker.python, options.worker.bytecode)
    if options.libraries and options.worker.bytecode:
        zips = zips | {"runtime": with_little_bytecode(zips["runtime"][0])}
        writer.header["to_compile"] = ["runtime"]
    for kind, (data, digest) in zips.items():
        address = None
        if kind == "libraries" and options.libraries:
            address, is_new = publish(options.libraries, data, digest)
            verb = "Stored the libraries" if is_new else "The libraries are already"
            progress(f"{verb} at {address.url} ({len(data) / 1e6:.1f} MB)")
        writer.add_archive(kind, data, digest, address)
    return writer


def _assemble(
    writer: BundleWriter,
    project: ProjectFolder,
    sources: Sequence[Source],
    build: Build,
    carrying: Carrying,
    options: PackOptions,
) -> list[bytes]:
    dynamic = options.dynamic or bool(build.readings)
    # A dynamic bundle has no tasks to promise: each parse may give other ones.
    tasks: dict[tuple[str, ...], object] = {key: tuple(task) for key, task in build.tasks.items()}
    writer.header |= {
        "platform": options.worker.platform,
        "queue": options.queue,
        "project": writer.store(tuple(_record(project, sources))),
        "airflow": carrying.record and writer.store(tuple(carrying.record)),
        "dags": None if dynamic else writer.store(list(build.dags.values())),
        "index": write_index({} if dynamic else tasks, writer.append),
    }
    texts, files = _shown_sources(project, sources, build, options.source)
    return writer.finish(*airflow_regions(texts, files, build.handlers, carrying.schema_version))


def _shown_sources(
    project: ProjectFolder, sources: Sequence[Source], build: Build, main_name: str | None
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the texts for Airflow's Code view by name, and the name that each Dag shows.

    A Dag shows the file that declares it. The main file, which is first, is the one with most Dags.
    """
    declared = {dag_id: Path(site.path) for dag_id, site in build.sites.items()}
    files = {
        dag_id: file
        for dag_id, file in declared.items()
        if file.is_relative_to(project.path) and file.is_file()
    }
    shown = [file for file, _ in Counter(files.values()).most_common()] or [sources[0].path]
    names = {file: project.relative(file) for file in shown}
    if main_name:
        if main_name in list(names.values())[1:]:
            raise DagError([Problem(f"--source {main_name} is already another file's name")])
        names[shown[0]] = main_name
    texts = {name: decode_source(file.read_bytes()) for file, name in names.items()}
    return texts, {id: names[file] for id, file in files.items()}


def _check_replaceable(output: Path) -> None:
    if os.path.lexists(output) and not (output.is_file() and is_bundle(output)):
        message = f"{shown_path(str(output))} exists and is not a dagwire bundle"
        raise DagError([Problem(message, fix="remove it, or name another file with -o")])
