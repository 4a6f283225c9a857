"""A folder of user code, and the command line run inside it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from dagwire._importer import close_importers
from dagwire_codegen.cli import main

DAGWIRE = (sys.executable, "-m", "dagwire_codegen")

HEADER = """\
import datetime as dt, logging, os, subprocess, sys, time
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Any
from dagwire import *
from {module}_ref import DemoRef
"""


class Output(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def values(self) -> dict[str, Any]:
        return {id: task["value"] for id, task in self.json["tasks"].items()}

    @property
    def errors(self) -> list[str]:
        """The headline of each problem. A refusal exits 1 and never shows a traceback."""
        assert (self.status, self.out) == (1, ""), self
        assert "Traceback" not in self.err
        return [line for line in self.err.splitlines() if "error: " in line and line[0] != " "]


class Workspace:
    def __init__(self, folder: Path, capture: pytest.CaptureFixture[str]) -> None:
        self.folder, self._capture = folder, capture

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def dag(self, text: str, name: str = "demo.py", *, twin: bool = True) -> Path:
        """A module that declares the class `Demo`, under the usual imports."""
        path = self.write(name, HEADER.format(module=Path(name).stem) + textwrap.dedent(text))
        if twin:
            generated = self("gen", name)
            assert generated.status == 0, generated.err
        return path

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def __call__(self, *arguments: str) -> Output:
        try:
            with pytest.raises(SystemExit) as ended:
                main(arguments, prog_name="dagwire")
        finally:
            close_importers()
        return Output(int(ended.value.code or 0), *self._capture.readouterr())

    def spawn(self, *arguments: str, stdin: str = "", **environment: str) -> Output:
        """In a process of its own, for what depends on start-up or exit."""
        process = subprocess.run(
            [*DAGWIRE, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | environment,
        )
        return Output(process.returncode, process.stdout, process.stderr)
