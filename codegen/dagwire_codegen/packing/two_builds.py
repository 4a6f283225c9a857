"""Builds a project's Dags in place and from the bundle's copy, and refuses any that differ."""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

import dagwire_codegen
from dagwire._packed.catalogue import PROJECT_NAME
from dagwire._packed.protocol.parse import location
from dagwire._packed.refusals import ADD_AIRFLOW
from dagwire._problems import DagError, Problem, Remark
from dagwire._sites import Site
from dagwire._wiring import TWIN_SUFFIX
from dagwire_codegen.packing.build import Build, BuildRequest
from dagwire_codegen.packing.project import METADATA_FOLDER

# dagwire_codegen is made importable by itself: its folder may be all of site-packages.
_START = """\
import json, sys, types
step, codegen, paths, request = json.loads(open(sys.argv.pop(), "rb").read())
sys.path[:0] = paths
package = sys.modules["dagwire_codegen"] = types.ModuleType("dagwire_codegen")
package.__path__ = codegen
from dagwire_codegen.packing import build
getattr(build, step)(build.BuildRequest(*request))
"""
# 26 hours apart, so that even today's date differs.
_FIRST = {"PYTHONHASHSEED": "1", "TZ": "WEST+12"}
_SECOND = {"PYTHONHASHSEED": "2", "TZ": "EAST-14"}
_STDERR = 2
_CAUSES = (
    "the bundle has its files in another folder and order, and none that git ignores: use "
    "sorted(...) on what a folder lists, and keep paths and ignored files out of the wiring"
)


def build_twice(
    request: BuildRequest, copy: Path, work: Path, environment: Mapping[str, str]
) -> Build:
    """Make both builds. `copy` is the project as the bundle holds it. Raises DagError."""
    second, rehearsal, log = _start_on_copy("rehearse", request, copy, work, environment)
    paths = [request.libraries, str(copy / METADATA_FOLDER)]
    started = [second]
    try:
        first = _start("check", request, [], paths, env={**environment, **_FIRST}, stdout=_STDERR)
        started.append(first)
        checked = _result(first, request, None)
        if checked.problems:
            raise DagError(checked.problems)
        rehearsed = _result(second, rehearsal, log)
    finally:
        for process in started:
            process.kill()
            process.wait()
    problems = [_as_on_worker(problem, copy, request.project) for problem in rehearsed.problems]
    if problems := problems or list(_differences(checked, rehearsed, request)):
        raise DagError(problems)
    return rehearsed._replace(readings=checked.readings, sites=checked.sites, shared=checked.shared)


def build_without_airflow(
    request: BuildRequest, copy: Path, work: Path, environment: Mapping[str, str]
) -> Build:
    """Build those Dags of the bundle's copy that the light runtime can run."""
    process, on_copy, log = _start_on_copy("try_without_airflow", request, copy, work, environment)
    try:
        return _result(process, on_copy, log)
    finally:
        process.kill()
        process.wait()


def _start_on_copy(
    step: str, request: BuildRequest, copy: Path, work: Path, environment: Mapping[str, str]
) -> tuple[subprocess.Popen[bytes], BuildRequest, Path]:
    """Start a build that sees only what a worker has. Return it, its own request and its log."""
    log = work / f"{step}.log"
    result = f"{request.result}-{step}"
    request = request._replace(project=str(copy), original=request.project, result=result)
    plain = {name: value for name, value in environment.items() if not name.startswith("PYTHON")}
    with log.open("wb") as output:
        process = _start(
            step,
            request,
            ["-S", "-B"],
            [request.runtime, request.libraries],
            env=plain | _SECOND,
            cwd=copy,
            stdout=output,
            stderr=output,
        )
    return process, request, log


def _start(
    step: str, request: BuildRequest, flags: list[str], paths: list[str], **options: Any
) -> subprocess.Popen[bytes]:
    instructions = Path(f"{request.result}.json")
    instructions.write_text(json.dumps([step, list(dagwire_codegen.__path__), paths, request]))
    command = [sys.executable, "-P", *flags, "-c", _START, str(instructions)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)


def _result(process: subprocess.Popen[bytes], request: BuildRequest, log: Path | None) -> Build:
    if process.wait() or not os.path.exists(request.result):
        said = log.read_text(errors="replace").splitlines()[-10:] if log else []
        message = f"the process that builds the Dags ended early, with status {process.returncode}"
        raise DagError([Problem(message, remarks=tuple(map(Remark, said)))])
    build: Build = pickle.loads(Path(request.result).read_bytes())
    return build


def _as_on_worker(problem: Problem, copy: Path, project: str) -> Problem:
    """Reword a problem that only the rehearsal has, and point it at the project's own files."""

    def moved(site: Site | None) -> Site | None:
        span = site and site.locate()
        return span and span._replace(path=span.path.replace(str(copy), project))

    missing = problem.missing_module or ""
    if missing == "airflow":
        fix = f"{ADD_AIRFLOW}, or use dagwire's Client and keep to_dag in a file of its own"
    elif missing.endswith(TWIN_SUFFIX):
        fix = "take the twins out of .gitignore, and commit them"
    elif missing:
        fix = "add its package to pyproject.toml's dependencies; if it is yours, git ignores it"
    else:
        fix = "find files from __file__ or the project's folder, and keep them out of .gitignore"
    return Problem(
        f"inside the bundle, {problem.message.replace(str(copy), project)}",
        moved(problem.site),
        tuple(Remark(remark.text, moved(remark.site)) for remark in problem.remarks),
        problem.fix or fix,
    )


def _differences(first: Build, second: Build, request: BuildRequest) -> Iterator[Problem]:
    if (first.dags.keys(), set(first.handlers)) != (second.dags.keys(), set(second.handlers)):
        ids = [{*build.dags, *map(".".join, build.handlers)} for build in (first, second)]
        odd = min(ids[0] ^ ids[1])
        yield Problem(f"two builds give different Dags: only one has {odd!r}", fix=_CAUSES)
        return
    rewired = {
        dag_id: f"the {part} of task {task_id!r}"
        for (dag_id, task_id), task in reversed(first.tasks.items())
        for part, checksum in task.checksums.items()
        if (other := second.tasks.get((dag_id, task_id))) and other.checksums.get(part) != checksum
    }
    for key, task in first.tasks.items():
        if (other := second.tasks.get(key)) and other.dag_options != task.dag_options:
            rewired[key[0]] = "its schedule or another option"
    for dag_id, encoded in first.dags.items():
        is_same = encoded == second.dags[dag_id]
        one, other = (None, None) if is_same else map(_decoded, (encoded, second.dags[dag_id]))
        if not request.is_light(dag_id):
            one, other = (_comparable(dag, request.project) for dag in (one, other))
        if one != other:
            where = _first_difference(one, other, "dag")
        elif dag_id in rewired:
            where = rewired[dag_id]
        else:
            continue
        message = f"Dag {dag_id!r} comes out differently each time it is built, in {where}"
        yield Problem(message, first.sites[dag_id], fix=_CAUSES)


def _decoded(dag: bytes) -> Any:
    """Decode a Dag, without the order in which its tasks were added."""
    decoded = msgspec.msgpack.decode(dag + location("", ""))["data"]["dag"]
    decoded["tasks"].sort(key=lambda task: task["__var"]["task_id"])
    decoded.get("dag_dependencies", []).sort(key=repr)
    return decoded


def _comparable(value: Any, project: str) -> Any:
    """Remove what may rightly differ between two outputs of Airflow's serializer."""
    if isinstance(value, str):
        # The first build renames the project's folder even in text that only looks like it.
        for folder in sorted({project, os.path.realpath(project)}, key=len, reverse=True):
            value = value.replace(folder, PROJECT_NAME)
    elif isinstance(value, dict):
        return {key: _comparable(item, project) for key, item in value.items()}
    elif isinstance(value, list):
        items = [_comparable(item, project) for item in value]
        # Airflow writes sets in any order, and sorts lists of text to compare Dags.
        return sorted(items) if all(isinstance(item, str) for item in items) else items
    return value


def _first_difference(one: Any, other: Any, path: str) -> str:
    """Return the path to the first place where two JSON values differ."""
    steps: list[tuple[str, Any, Any]] = []
    if isinstance(one, dict) and isinstance(other, dict):
        steps = [
            ("" if key == "__var" else f".{key}", one.get(key), other.get(key))
            for key in {**one, **other}
        ]
    elif isinstance(one, list) and isinstance(other, list):
        steps = [(f"[{index}]", *pair) for index, pair in enumerate(zip(one, other, strict=False))]
    for step, left, right in steps:
        if left != right:
            return _first_difference(left, right, path + step)
    return path  # Not the values: one may come from an ignored file of secrets.
