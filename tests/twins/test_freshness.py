"""A twin is fresh exactly when the generator would write the same one again."""

import py_compile
import shutil
import subprocess
import sys

import pytest

from dagwire_codegen.twins import refresh_twins, twins_under
from tests.twins.project import GOLDEN, SALES, Project


@pytest.fixture
def golden(project: Project) -> Project:
    shutil.copytree(GOLDEN, project.root, dirs_exist_ok=True)
    return project


def edit(project: Project, name: str, old: str, new: str) -> None:
    assert old in project.read(name)
    project.write(name, project.read(name).replace(old, new).encode())


def complaints(project: Project) -> list[str]:
    generated = twins_under(project.root)
    return [problem.headline for problem in generated.problems + generated.outdated]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return sum(", "import math\n        return math.fsum("),
        ("rate=0.5", "rate=0.25"),
        ("rate: float = 1.0", "rate: float = 2.0"),
        ("retries=3", "retries=4"),
        ("from dataclasses", "import json\n\n\n# A remark.\nfrom dataclasses"),
        ("    amount: float", "    amount: float\n    note: str = ''"),
        ("(self, orders: list[Order], rate", "(\n self,  # me\n orders: list[ Order ],\n rate"),
        ("    def load", "    async def load"),
        ("    @wiring", "    def helper(self, x): ...\n\n    @wiring"),
    ],
)
def test_an_edit_outside_the_interface_changes_nothing(golden: Project, old: str, new: str) -> None:
    edit(golden, "sales.py", old, new)
    assert complaints(golden) == []
    (golden.root / "sales_ref.py").unlink()
    golden.gen()
    assert golden.read("sales_ref.py") == (GOLDEN / "sales_ref.py").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "stale"),
    [
        ("sales.py", "total: float)", "total: int)", ["sales"]),
        ("sales.py", "total: float)", "amount: float)", ["sales"]),
        ("sales.py", "total: float)", "total: float = 0)", ["sales"]),
        ("sales.py", ", total: float)", ", *, total: float)", ["sales"]),
        ("sales.py", "-> str", "-> bytes", ["sales"]),
        ("sales.py", "the day's", "the week's", ["sales"]),
        ("sales.py", 'id="sales"', 'id="shop"', ["sales"]),
        ("sales.py", 'id="sales"', 'id="sales", params=Order', ["sales"]),
        ("sales.py", "f: SalesRef)", "f: SalesRef, n: int)", ["sales"]),
        ("sales.py", "    @Builder.Task\n", "", ["sales"]),
        ("sales.py", "@Builder.Dag", "from models import Order\n@Builder.Dag", ["sales"]),
        ("sales.py", "@Builder.Dag", "class Context: ...\n@Builder.Dag", ["sales"]),
        ("shop/common.py", "Quiet(Alerting)", "Quiet", ["customers"]),
        ("shop/common.py", "def alert", "def count", ["common", "customers"]),
        ("shop/common.py", "rows: int", "rows: float", ["common"]),
        ("shop/models.py", "EUROPE = Settings", "EUROPE = Report", ["customers"]),
    ],
)
def test_an_edit_to_the_interface_makes_it_stale(
    golden: Project, name: str, old: str, new: str, stale: list[str]
) -> None:
    edit(golden, name, old, new)
    before = golden.snapshot()
    result = golden.gen("--check")
    assert result.exit_code == 1 and golden.snapshot() == before
    assert result.stderr.count("is stale") == len(stale)
    assert all(f"{stem}_ref.py is stale" in result.stderr for stem in stale)
    assert "run `dagwire gen`" in result.stderr
    changed, problems = refresh_twins(golden.root)
    assert ([path.stem for path in changed], problems) == ([f"{stem}_ref" for stem in stale], [])
    assert golden.gen("--check").exit_code == 0


def test_edits_to_different_tasks_on_two_branches_merge_into_a_fresh_twin(golden: Project) -> None:
    def git(*arguments: str) -> None:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    def commit(*edits: tuple[str, str]) -> None:
        for old, new in edits:
            edit(golden, "sales.py", old, new)
        assert golden.gen().exit_code == 0
        git("add", ".")
        git("commit", "-m", "edit")

    git("init", "-b", "main")
    commit(
        (
            "from dataclasses",
            "from decimal import Decimal\nfrom pathlib import Path\nfrom dataclasses",
        )
    )
    git("switch", "-c", "other")
    commit(("-> str", "-> Path"))
    git("switch", "main")
    added = "    @Builder.Task\n    def fee(self, at: Decimal = 1) -> Decimal: ...\n\n"
    commit(("    @Builder.Task(retries=3", added + "    @Builder.Task(retries=3"))
    git("merge", "other")
    assert complaints(golden) == []
    assert "TaskRef[Path]" in golden.read("sales_ref.py") and "def fee" in golden.read(
        "sales_ref.py"
    )


def test_a_twin_s_method_names_the_real_one_for_editors() -> None:
    assert "_ = Sales.total\n" in (GOLDEN / "sales_ref.py").read_text()


def test_a_missing_twin_is_reported_at_its_class(project: Project) -> None:
    project.write("sales.py", SALES)
    assert complaints(project) == [
        "sales.py:16:7: error: sales.py has no twin: sales_ref.py is missing"
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('return self._call("total"', 'return self.mine("total"'),
        ("__dagwire_twin__", "<<<<<<< HEAD\n__dagwire_twin__"),
        ("__dagwire_twin__", "removed"),
        ("# Generated", "# Copyright\n# Generated"),
    ],
)
def test_an_edited_twin_is_reported_and_then_replaced(golden: Project, old: str, new: str) -> None:
    edit(golden, "sales_ref.py", old, new)
    [complaint] = complaints(golden)
    assert "sales_ref.py was edited by hand" in complaint
    assert golden.gen().stdout == "wrote sales_ref.py\n"
    assert golden.read("sales_ref.py") == (GOLDEN / "sales_ref.py").read_text()


def test_a_rewritten_twin_loses_its_bytecode(golden: Project) -> None:
    bytecode = py_compile.compile(str(golden.root / "sales_ref.py"), doraise=True)
    edit(golden, "sales.py", "-> str", "-> int")
    golden.gen()
    assert bytecode and not (golden.root / bytecode).exists()


def test_a_twin_checked_out_with_crlf_is_fresh(golden: Project) -> None:
    edit(golden, "sales_ref.py", "\n", "\r\n")
    assert complaints(golden) == []


def test_an_orphan_is_removed_but_a_hand_written_namesake_stays(golden: Project) -> None:
    (golden.root / "sales.py").unlink()
    golden.write("spellings.py", "x = 1\n")
    golden.write("cross_ref.py", "mine = True\n")
    assert complaints(golden) == [
        "sales_ref.py:1:1: error: sales_ref.py is orphaned: sales.py is gone",
        "spellings_ref.py:1:1: error: spellings_ref.py is orphaned: "
        "spellings.py declares no Dag or task",
    ]
    assert golden.gen().stdout == "removed sales_ref.py\nremoved spellings_ref.py\n"
    assert [path.name for path in golden.root.glob("*_ref.py")] == ["cross_ref.py"]


def test_an_edited_orphan_is_reported_and_kept(golden: Project) -> None:
    golden.write("mine_ref.py", golden.read("sales_ref.py") + "mine = True\n")
    result = golden.gen()
    assert result.exit_code == 1 and "delete it yourself" in result.stderr
    assert golden.read("mine_ref.py").endswith("mine = True\n")


def test_one_file_brings_the_twins_of_its_bases_and_no_others(golden: Project) -> None:
    for twin in golden.root.rglob("*_ref.py"):
        twin.unlink()
    changed, _ = refresh_twins(golden.root / "shop/dags/customers.py")
    assert [path.name for path in changed] == ["customers_ref.py", "common_ref.py"]
    assert len(complaints(golden)) == 2


def test_gen_checks_options_even_when_the_twin_is_fresh(golden: Project) -> None:
    edit(golden, "sales.py", "PT5M", "5m")
    assert golden.gen().exit_code == 1


def test_a_base_class_is_shared_by_any_number_of_files(project: Project) -> None:
    project.write("zbase.py", SALES.replace("@Builder.Dag", "# "))
    for number in range(120):
        source = "import dagwire, zbase\n@dagwire.Builder.Dag\nclass Dag(zbase.Sales): ..."
        project.write(f"dag{number}.py", source)
    assert len(refresh_twins(project.root)[0]) == 121
    assert project.gen("--check").stdout == "121 twins up to date\n"


def test_telling_that_twins_are_fresh_loads_no_heavy_library() -> None:
    program = """
import sys
from dagwire_codegen.cli import main
main(["gen", "--check"], standalone_mode=False)
print(*{"jinja2", "watchfiles", "rich", "airflow"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", program], cwd=GOLDEN, text=True)
    assert output == "4 twins up to date\n\n"
