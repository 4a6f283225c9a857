"""A task's start loads no twin and builds no Dag, and code that uses them cannot tell."""

from __future__ import annotations

import textwrap
from pathlib import Path

import pytest

from tests.packed.fake import startup_details
from tests.packing.conftest import Worker
from tests.packing.projects import pack, write

SOURCE = """
import sys
from typing import Any, Optional
from dagwire import Builder, Bundle, TaskHandler, wiring
{imports}
WIRED = []

def handle() -> None: ...

@Builder.Dag(id="sales")
class Flow:
    @Builder.Task
    def work(self, region: str) -> Any:
{body}

    @wiring
    def flow(f: FlowRef, region: str = "uk") -> None:
        WIRED.append(region)
        f.work(region)

{bottom}
"""
BUILDS = """
other = FlowRef.build(id="other", region="fr")
bundle = Bundle(Flow, other, TaskHandler("stock", "handle", handle))
for region in ("de", "it"):
    bundle.register(FlowRef.build(id=region, region=region))
"""
LOADED = """
ours = ("dagwire._wiring.", "dagwire._planner", "dagwire._bundle", "dagwire._model.defs")
return [region, WIRED, [n for n in sys.modules if n.startswith(ours) or n.endswith("_ref")]]
"""


def source(body: str, bottom: str = BUILDS, imports: str = "from sales_ref import FlowRef") -> str:
    return SOURCE.format(imports=imports, body=textwrap.indent(body, 8 * " "), bottom=bottom)


def test_dags_built_at_module_level_are_not_built_again(tmp_path: Path, worker: Worker) -> None:
    bundle = pack(write(tmp_path, {"sales.py": source(LOADED)}))
    assert worker.task(bundle).result == ["uk", [], []]
    assert worker.task(bundle, "it").result == ["it", [], []]


@pytest.mark.parametrize("imports", ["from .sales_ref import FlowRef", "from .sales_ref import *"])
def test_a_twin_in_a_package_is_not_loaded(tmp_path: Path, worker: Worker, imports: str) -> None:
    files = {"team/__init__.py": "", "team/sales.py": source(LOADED, imports=imports)}
    assert worker.task(pack(write(tmp_path, files))).result == ["uk", [], []]


USES = """
import dagwire, dagwire.testing, sales_ref
if region == "inner":
    return "ran"
try:
    Bundle(Flow, Flow)
except dagwire.DagError as error:
    refused = error.problems[0].message
bundle.register(FlowRef.build(id="late"))
return [
    sorted(bundle.plans),
    list(bundle.handlers),
    FlowRef.DAG_ID,
    FlowRef.dag().id,
    repr(other),
    refused,
    isinstance(bundle, Bundle) and isinstance(bundle, dagwire.Bundle),
    isinstance(other, dagwire.DagDef) and issubclass(FlowRef, dagwire.Twin),
    FlowRef == sales_ref.FlowRef and {sales_ref.FlowRef: True}[FlowRef],
    type(dagwire.Bundle) is type,
    list(dagwire.Bundle(FlowRef, other).plans),
    dagwire.testing.run(FlowRef.build(region="inner"))["work"].value,
]
"""


def test_a_task_that_uses_them_gets_what_it_would_anywhere(tmp_path: Path, worker: Worker) -> None:
    bundle = pack(write(tmp_path, {"sales.py": source(USES)}))
    dynamic = pack(write(tmp_path / "dist/again", {"sales.py": source(USES)}), "--dynamic")
    result = worker.task(bundle).result
    assert result == worker.task(dynamic).result
    assert result[:3] == [["de", "it", "late", "other", "sales"], [["stock", "handle"]], "sales"]
    assert result[6:] == [True, True, True, True, ["sales", "other"], "ran"]


@pytest.mark.parametrize(
    ("bottom", "seen"),
    [
        ("SEEN = FlowRef.DAG_ID; bundle = Bundle(Flow); SEEN += FlowRef.__name__", "salesFlowRef"),
        ("bundle = Bundle(Flow); SEEN = list(bundle.plans)", ["sales"]),
        ("dag = FlowRef.build(); dag.id = 'b'; SEEN = dag.config('catchup', True).id", "b"),
        ("class Mine(FlowRef): ...\nSEEN = Mine.__mro__[2].__name__", "Twin"),
        ("class Mine(Bundle): ...\nSEEN = list(Mine(FlowRef).plans)", ["sales"]),
        ("SEEN = str([FlowRef | None, None | FlowRef]).count('sales_ref.FlowRef')", 2),
        ("SEEN = str(Optional[FlowRef]).count('sales_ref.FlowRef')", 1),
        ("import pickle; SEEN = pickle.loads(pickle.dumps(FlowRef)).DAG_ID", "sales"),
        ("import copy; dag = FlowRef.build(); copy.copy(dag).id = 'b'; SEEN = dag.id", "sales"),
        ("import copy; SEEN = copy.deepcopy({1: FlowRef})[1].DAG_ID", "sales"),
    ],
)
def test_so_does_module_level_code(tmp_path: Path, worker: Worker, bottom: str, seen) -> None:
    bundle = pack(write(tmp_path, {"sales.py": source("return SEEN", bottom)}))
    assert worker.task(bundle).result == seen


def test_a_module_that_is_only_named_like_a_twin_is_imported(tmp_path: Path, worker) -> None:
    imports = "from sales_ref import FlowRef\nfrom cross_ref import Table"
    files = {
        "sales.py": source("return type(Table) is type", imports=imports),
        "cross_ref.py": "class Table: ...",
    }
    assert worker.task(pack(write(tmp_path, files))).result is True


CALLBACKS = """
from dagwire import Builder, Bundle, Fail, wiring
from sales_ref import FlowRef
WIRED = []

class Notifier:
    def __init__(self, channel): self.channel = channel
    def __call__(self, ctx): print(self.channel, WIRED)

class Base:
    @Builder.Task(on_failure_callback=Notifier("own"))
    def inherited(self) -> None:
        raise OSError

DEFAULTS = Builder.Task(retry_policy=lambda error: Fail(), on_failure_callback=Notifier("default"))

@Builder.Dag(id="sales", task_defaults=DEFAULTS)
class Flow(Base):
    @Builder.Task
    def work(self) -> None:
        raise OSError

    @wiring
    def flow(f: FlowRef) -> None:
        WIRED.append(True)
        f.work()
        f.inherited()
        f.override(id="overridden", on_failure_callback=Notifier("call site")).work()
"""


def test_a_decorators_lambda_or_callable_needs_no_build(tmp_path: Path, worker: Worker) -> None:
    bundle = pack(write(tmp_path, {"sales.py": CALLBACKS}))
    said = {"work": "default []\n", "inherited": "own []\n", "overridden": "call site [True]\n"}
    for task_id, output in said.items():
        run = worker.start(bundle).begin(startup_details("sales", task_id, should_retry=True))
        assert (run.finish().state, run.output) == ("failed", output)


@pytest.mark.parametrize(
    "imports",
    [
        "import sales_ref as twins; FlowRef = None",
        "TYPE_CHECKING = False\nif TYPE_CHECKING:\n    from sales_ref import FlowRef",
    ],
)
def test_a_late_build_finds_a_twin_that_has_no_name_here(tmp_path: Path, worker, imports) -> None:
    text = source("return list(bundle.plans)", "bundle = Bundle(Flow)", imports)
    files = {"sales.py": f"from __future__ import annotations\n{text}\n# from sales_ref import"}
    assert worker.task(pack(write(tmp_path, files))).result == ["sales"]
