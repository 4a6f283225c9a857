"""Imports inside functions: one that a task reaches must be in the bundle, or be guarded."""

import pytest

from dagwire_codegen.packing.project import find_project
from dagwire_codegen.packing.task_imports import missing_imports
from dagwire_codegen.sources import source_at
from tests.packing.projects import dag, pack, refusal, write

HELPERS = """
import functools, sys
IS_WINDOWS = sys.platform == "win32"
try:
    import absent
except ImportError:
    absent = None
def load():
    return _inner()
def _inner():
    import gone
@functools.cache
def plot():
    import gone
def safe():
    return 1
class Store:
    def save(self):
        import gone
    def size(self):
        return 1
class Lake(Store): ...
if __name__ == "__main__":
    plot()
"""
OTHERS = {
    "project/team/__init__.py": "from .helpers import *",
    "project/team/helpers.py": HELPERS,
    "project/team/late.py": "import gone",
    "project/tests/test_sales.py": "import pytest, gone",
    "project/vendor/vendored.py": "",
    "libraries/six.py": "",
    "libraries/fast.cpython-313-darwin.so": "",
    "libraries/google/cloud/storage/__init__.py": "def f():\n    import gone",
}


@pytest.fixture
def missing(tmp_path):
    def check(body, top=""):
        write(tmp_path, OTHERS)
        (file := tmp_path / "project/sales.py").write_text(dag(body, top=top))
        (tmp_path / "project/sales_ref.py").touch()
        sources = [source_at(file)]
        project = find_project(file.parent, sources)
        problems = missing_imports(project, sources, project.path, tmp_path / "libraries")
        return [problem.message.split()[2].rstrip(",") for problem in problems]

    return check


@pytest.mark.parametrize(
    ("body", "top", "name"),
    [
        ("import gone.part as other", "", "gone.part"),
        ("if given:\n    from gone import thing", "", "gone"),
        ("def inner():\n    import gone\nreturn inner()", "", "gone"),
        ("importlib.import_module('gone')", "import importlib", "gone"),
        ("from google.cloud import storage, bigquery", "", "google.cloud.bigquery"),
        ("import team.ignored", "", "team.ignored"),
        ("from team import late", "", "gone"),
        ("fetch()", "from team.helpers import load as fetch", "gone"),
        ("import team.helpers\nteam.helpers.load()", "", "gone"),
        ("team.load()", "import team", "gone"),
        ("Lake().save()", "from team import Lake", "gone"),
        ("try:\n    import gone\nexcept KeyError:\n    pass", "", "gone"),
        ("try:\n    import gone\nexcept Exception:\n    print()\n    raise", "", "gone"),
        ("if given.platform == 'ios':\n    import gone", "", "gone"),
        ("if log:\n    import gone", "import logging\nlog = logging.getLogger(__name__)", "gone"),
    ],
)
def test_a_missing_import_that_a_task_reaches_is_found(missing, body, top, name):
    assert missing(body, top) == [name]


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("import json, fast, six.moves.urllib, google.cloud.storage, dagwire.testing", ""),
        ("try:\n    import gone\nexcept (OSError, ImportError):\n    import other", ""),
        ("try:\n    load()\nexcept ModuleNotFoundError:\n    pass", "from team import load"),
        ("with contextlib.suppress(ImportError):\n    import gone", "import contextlib"),
        ("if TC:\n    import gone", "from typing import TYPE_CHECKING as TC"),
        ("if sys.version_info < (3, 11):\n    import tomli", "import sys"),
        ("if platform.system() == 'Windows':\n    import gone", "import platform"),
        ("if os.name != 'nt':\n    return 1\nimport gone", "import os"),
        ("if find_spec('gone'):\n    import gone", "from importlib.util import find_spec"),
        ("if IS_WINDOWS:\n    import gone", "from team import IS_WINDOWS"),
        ("if team.absent:\n    import absent.part", "import team"),
        ("given.plot(), team.safe(), team.Lake().size()", "import team"),
        ("return 1", "from team.helpers import load, plot"),
        ("return 1", "@task.virtualenv(requirements=['gone'])\ndef old():\n    import gone"),
        ("import vendored", "import sys\nsys.path.append('vendor')"),
    ],
)
def test_there_is_no_false_alarm(missing, body, top):
    assert missing(body, top) == []


def test_a_module_that_the_build_found_by_other_means_is_not_missing(tmp_path):
    top = "import json, sys\nsys.modules['fastjson'] = json"
    assert pack(write(tmp_path, {"sales.py": dag("import fastjson", top=top)})).exists()


def test_pack_fails_at_the_line_even_for_a_package_that_is_installed_here(tmp_path):
    output = refusal(write(tmp_path, {"sales.py": dag("import click")}))
    assert "sales.py:9:9: error: this imports click, which is not in the bundle" in output


def test_client_storage_needs_its_packages_in_the_bundle(tmp_path):
    source = """
from dagwire import Client, DagDef, TaskDef
def work(client: Client, day: str = "", disk: object = None) -> None:
    client.storage(f"s3://lake/{day}", conn_id="lake")
    client.storage(day)
    disk.storage("gs://lake")
dag = DagDef("sales").add_task(TaskDef("work", work))
"""
    folder = write(tmp_path, {"project/sales.py": source, "libraries/upath.py": ""}) / "project"
    sources = [source_at(folder / "sales.py")]
    found = missing_imports(find_project(folder, sources), sources, folder, tmp_path / "libraries")
    assert [(each.span.line, each.message.split()[2]) for each in found] == [(4, "s3fs")]
    found = missing_imports(find_project(folder, sources), sources, folder, tmp_path)
    assert sum("needs universal-pathlib" in each.message for each in found) == 2
