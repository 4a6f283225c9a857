"""Loads Airflow Dag files in other processes, so that this one never imports Airflow for them."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from dagwire._problems import DagError, Problem, Remark
from dagwire_codegen.dag_files.changes import changes_with_the_seed, problems_of
from dagwire_codegen.dag_files.environment import parser_environment
from dagwire_codegen.dag_files.results import DagFile, DagsFolder, LoadedDag, Request

_START = """\
import gc, sys
gc.disable()  # Importing Airflow makes millions of objects, and almost no garbage.
scratch, *sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from dagwire_codegen.dag_files.parser.start import main
main(scratch)
"""
_OTHER_HASH_SEEDS = (1, 2, 3)
"""Each needs its own interpreter. Two items of a set have one order under half of all seeds."""


def has_airflow() -> bool:
    """Whether Airflow is installed. A folder of that name is not Airflow."""
    spec = find_spec("airflow")
    return spec is not None and spec.has_location


@contextmanager
def loading(
    folders: list[DagsFolder], *, serialize: bool = False, check: bool = False
) -> Iterator[Callable[[], list[DagFile]]]:
    """Start loading now, and give a function that waits for the files.

    Args:
        serialize: Keep each Dag's serialized form.
        check: Also check the operators, and whether a Dag changes from one parse to the next.
    """
    # The caller may go on to import a project, which can change any of these.
    surroundings = os.getcwd(), list(sys.path)
    with ExitStack() as stack:
        parsers = [
            stack.enter_context(_parser(Request(folder, serialize, check), *surroundings))
            for folder in folders
        ]
        if parsers:
            parsers[0].start()
        yield lambda: [
            file
            for folder, parser in zip(folders, parsers, strict=True)
            for file in _without_duplicates(
                _under_other_seeds(parser.files(), folder, *surroundings)
            )
        ]


def _under_other_seeds(
    files: list[DagFile], folder: DagsFolder, cwd: str, import_path: list[str]
) -> list[DagFile]:
    """Load again the files that use sets, and report what follows the order of one."""
    folder = folder._replace(files=[file.path for file in files if file.uses_sets])
    if not folder.files:
        return files
    requests = [Request(folder, False, False, hash_seed=seed) for seed in _OTHER_HASH_SEEDS]
    again: dict[Path, list[DagFile]] = defaultdict(list)
    with ExitStack() as stack:
        parsers = [stack.enter_context(_parser(r, cwd, import_path)) for r in requests]
        for parser in parsers:
            parser.start()
        for file in (file for parser in parsers for file in parser.files()):
            again[file.path].append(file)
    for file in files:
        if file.uses_sets:
            file.problems.extend(problems_of(changes_with_the_seed(file, again[file.path]), file))
    return files


class _Parser:
    """The process that loads one Dags folder."""

    def __init__(self, request: Request, scratch: Path, cwd: str, import_path: list[str]) -> None:
        self._request, self._scratch, self._cwd = request, scratch, cwd
        self._command = [sys.executable, "-P", "-c", _START, str(scratch), *import_path]
        self._environment = parser_environment(request.folder, scratch)
        self._environment["PYTHONHASHSEED"] = str(request.hash_seed)
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            (self._scratch / "request").write_bytes(pickle.dumps(self._request))
            with open(self._scratch / "log", "wb") as log:
                self._process = subprocess.Popen(
                    self._command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=self._cwd,
                    env=self._environment,
                    start_new_session=True,
                )
        return self._process

    def stop(self) -> None:
        """End the process, and whatever the Dag files started."""
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def files(self) -> list[DagFile]:
        self.start().wait()
        self.stop()
        if (answer := self._scratch / "answer").exists():
            files: list[DagFile] = pickle.loads(answer.read_bytes())
            return files
        if self._request.preload:  # One file's library may have crashed it.
            self._request = self._request._replace(preload=False)
            return self.files()
        last_lines = (self._scratch / "log").read_text(errors="replace").splitlines()[-8:]
        raise DagError([Problem("\n".join(["Airflow does not start here:", *last_lines]))])


@contextmanager
def _parser(request: Request, cwd: str, import_path: list[str]) -> Iterator[_Parser]:
    with TemporaryDirectory(prefix="dagwire-", ignore_cleanup_errors=True) as scratch:
        parser = _Parser(request, Path(scratch), cwd, import_path)
        try:
            yield parser
        finally:
            parser.stop()


def _without_duplicates(files: list[DagFile]) -> Iterator[DagFile]:
    """Keep the first Dag of each id, and report the others."""
    first: dict[str, tuple[DagFile, LoadedDag]] = {}
    for file in files:
        kept, problems = [], list(file.problems)
        for dag in file.dags:
            other_file, other = first.setdefault(dag.id, (file, dag))
            if other is dag:
                kept.append(dag)
                continue
            message = f"the Dag id {dag.id!r} is also in {other_file.path.name}"
            fix = "give each Dag its own id, and import no Dag file from another"
            remarks: tuple[Remark, ...] = (Remark("the other Dag is made", other.site),)
            if dag.site == other.site:  # One of the files imports the other, or both a third.
                names = f"{other_file.path.name} and {file.path.name}"
                message, remarks = f"both {names} make the Dag {dag.id!r} as they load", ()
            is_unsure = file.is_guessed or other_file.is_guessed
            problems.append(Problem(message, dag.site, remarks, fix, is_warning=is_unsure))
        yield file._replace(dags=kept, problems=problems)
