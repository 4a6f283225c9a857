"""Runs uv for one project and one worker, and reads what it has installed."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name
from uv import find_uv_bin

from dagwire._problems import DagError, Problem, Remark
from dagwire_codegen.packing.credentials import without_logins
from dagwire_codegen.packing.worker import WorkerSpec

# The first three would change what is installed, and the others would let a stale lock pass.
_OVERRULED = ("UV_COMPILE_BYTECODE", "UV_NO_VERIFY_HASHES", "UV_NO_DEPS", "UV_FROZEN", "UV_LOCKED")
_REFUSED_LOGIN = re.compile("401 Unauthorized|403 Forbidden")


class Installer:
    """Installs packages into `folder`. It keeps its own files in `scratch`."""

    def __init__(self, project: Path, worker: WorkerSpec, folder: Path, scratch: Path) -> None:
        self.project, self.worker, self.folder, self.scratch = project, worker, folder, scratch
        self.variables: Mapping[str, str] = {}
        """uv's environment variables for every install."""

    def file(self, name: str, lines: Sequence[str]) -> str:
        """Write a file for uv to read. Returns a URL, since uv splits some paths at spaces."""
        (self.scratch / name).write_text("\n".join(lines), encoding="utf-8")
        return (self.scratch / name).as_uri()

    def install(
        self, *arguments: str, indexes: Sequence[str] = (), variables: Mapping[str, str] = {}
    ) -> None:
        """Run `uv pip install`. It asks `indexes` before any other."""
        options = ["--target", str(self.folder), "--python", sys.executable]
        if self.worker.bytecode is None:
            options += ["--python-version", self.worker.version]
        if self.worker.triple:
            options += ["--python-platform", self.worker.triple]
        # An old uv ignores this variable, where it would refuse the option of the same name.
        variables = {**self.variables, **variables, "UV_NO_EDITABLE": "1"}
        if indexes:  # Not as arguments, where other users could read a password.
            listed = [*indexes, *{**os.environ, **variables}.get("UV_INDEX", "").split()]
            variables = {**variables, "UV_INDEX": " ".join(listed)}
        command = ("pip", "install", *options, *arguments)
        # Told to go on to the next index, uv also passes over one that refuses its login, and
        # would take a public package in place of a private one. So a dry run looks for that first.
        if "UV_INDEX_STRATEGY" in variables:
            try:
                strict = {**variables, "UV_INDEX_STRATEGY": "first-index"}
                self.run(*command, "--dry-run", variables=strict)
            except DagError as error:
                if _REFUSED_LOGIN.search(str(error)):
                    raise
        self.run(*command, variables=variables)

    def run(
        self, *arguments: str, variables: Mapping[str, str] = {}, failure: Problem | None = None
    ) -> str:
        """Run uv and return its output. Raises DagError, with uv's words added to `failure`."""
        environment = {name: text for name, text in os.environ.items() if name not in _OVERRULED}
        finished = subprocess.run(
            [find_uv_bin(), "--quiet", "--color=never", *arguments],
            cwd=self.project,
            env={**environment, **variables, "UV_COMPILE_BYTECODE": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if finished.returncode:
            wanted = self.worker.description
            failure = failure or Problem(
                f"uv cannot install the project's dependencies for {wanted}"
            )
            lines = without_logins(finished.stderr).splitlines()
            raise DagError([failure._replace(remarks=tuple(Remark(s.strip()) for s in lines if s))])
        return finished.stdout

    def installed(self) -> dict[str, metadata.Distribution]:
        """Return what is in the folder, by normalised name."""
        return {
            canonicalize_name(info.stem.rpartition("-")[0]): metadata.Distribution.at(info)
            for info in sorted(self.folder.glob("*.dist-info"))
        }
