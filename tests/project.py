"""The `project` fixture: Dag modules written to a folder, with their twins."""

import importlib
import sys
import textwrap

import pytest

from dagwire import Bundle, DagError
from dagwire_codegen.twins import refresh_twins

PRELUDE = """\
from dataclasses import dataclass, field
from datetime import *
from typing import *
from dagwire import *
"""


class Project:
    """Source files in a folder on sys.path, with their twins."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="flow", generate=True):
        self.source = PRELUDE + textwrap.dedent(source)
        (self.folder / f"{name}.py").write_text(self.source, encoding="utf-8")
        if generate:
            assert refresh_twins(self.folder)[1] == []

    def load(self, source=None, name="flow", generate=True):
        if source:
            self.write(source, name, generate)
        self.forget()
        return importlib.import_module(name)

    def forget(self):
        importlib.invalidate_caches()
        for path in self.folder.glob("*.py"):
            sys.modules.pop(path.stem, None)

    def assert_problems(self, source):
        """Exactly the lines that end in `# error: TEXT` are reported, each with its TEXT."""
        module = self.load(source)
        with pytest.raises(DagError) as caught:
            Bundle(module.Flow)
        wanted = {
            number: line.partition("# error: ")[2]
            for number, line in enumerate(self.source.splitlines(), 1)
            if "# error: " in line
        }
        found = {}
        for problem in caught.value.problems:
            found[problem.span.line] = found.get(problem.span.line, "") + f"{problem}\n"
        assert found.keys() == wanted.keys(), caught.value
        for number, text in wanted.items():
            assert text in found[number]
        return caught.value


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    made = Project(tmp_path)
    yield made
    made.forget()
