"""The two sides, the report, and what is left untouched."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.diffing.projects import SALES, between, changes, commit, git

RETRIED = SALES.replace("@Builder.Task\n    def load", "@Builder.Task(retries=2)\n    def load")
MORE_RETRIES = [("sales", "load", "`retries`: `0` -> `2`", False)]
STOCK = "from airflow.sdk import DAG\nDAG('stock')\n"


def test_the_report_is_the_one_in_the_docs(cli):
    cli.write("sales.py", SALES)
    commit(cli.folder)
    new = RETRIED.replace("total: int", "total: int\n    currency: str").replace("report", "notify")
    cli.write("sales.py", new)
    before = cli.files()
    output = cli("diff", "main")
    assert output.status == 1
    assert "will fail at `load.order.currency`" in output.out
    assert output.out in (Path(__file__).parents[2] / "docs/diff.md").read_text(encoding="utf-8")
    assert cli.files() == before  # With .git, and with no twin and no bytecode.


def test_revisions_are_read_in_a_sub_folder_with_stale_twins(cli, monkeypatch):
    cli.write("team/sales.py", SALES.replace("report", "other"))
    cli("gen", "team")
    cli.write("team/sales.py", SALES)
    cli.write("elsewhere/broken.py", "import dagwire\nBundle(")
    cli.write(".gitattributes", "team export-ignore\n")
    commit(cli.folder)
    cli.write("team/sales.py", RETRIED)
    commit(cli.folder)
    assert changes(cli, "HEAD~1", "team") == MORE_RETRIES
    assert changes(cli, "HEAD~1:team/sales.py", "HEAD:team") == MORE_RETRIES
    monkeypatch.chdir("team")
    assert changes(cli, "HEAD~1", "HEAD") == MORE_RETRIES
    assert changes(cli, "HEAD") == []


def test_a_folder_that_the_revision_lacks_has_only_new_dags(cli):
    cli.write("README.md", "")
    commit(cli.folder)
    cli.write("team/sales.py", SALES)
    assert changes(cli, "main", "team") == [("sales", None, "added with 3 tasks", False)]
    assert changes(cli, "team", "main") == [
        ("sales", None, "removed, so its history is lost", True)
    ]


def test_a_submodule_is_read_at_the_commit_that_the_revision_names(cli, monkeypatch):
    library, project = cli.write("library/sales.py", SALES).parent, cli.folder / "project"
    commit(library)
    cli.write("project/README.md", "")
    commit(project)
    git(project, "submodule", "add", str(library), "shared")
    commit(project)
    cli.write("project/shared/sales.py", RETRIED)
    commit(project / "shared")
    monkeypatch.chdir(project)
    assert changes(cli, "HEAD") == MORE_RETRIES
    shutil.rmtree(project / "shared")
    assert changes(cli, "HEAD") == [("sales", None, "removed, so its history is lost", True)]
    shutil.rmtree(project / ".git/modules")
    assert "lacks that commit of the submodule" in changes(cli, "HEAD")[0][2]


def test_each_side_imports_its_own_helpers_even_through_an_editable_install(cli, monkeypatch):
    cli.write("dags/sales.py", "import limits\n" + RETRIED.replace("=2", "=limits.RETRIES"))
    cli.write("library/limits.py", "print('loading')\nRETRIES = 0")
    commit(cli.folder)
    cli.write("library/limits.py", "RETRIES = 2")
    monkeypatch.setattr(sys, "path", [*sys.path, str(cli.folder / "library")])
    assert changes(cli, "HEAD") == MORE_RETRIES


@pytest.mark.parametrize("broken", ["old", "new"])
def test_a_side_that_does_not_load_fails_and_is_not_called_removed(cli, broken):
    sources = {"old": SALES, "new": SALES, broken: "raise ValueError('no')\n" + SALES}
    (_, _, text, breaking), dag = between(cli, **sources)
    assert breaking
    assert text.startswith(f"`sales.py:1` does not load in `{broken}`")
    assert "that did not load" in dag[2]
    assert not dag[3]


def test_a_side_that_ends_its_process_is_an_error(cli):
    cli.write("old/sales.py", SALES)
    cli.write("new/sales.py", "import os\nos._exit(0)\n" + SALES)
    assert "the process that loads new ended" in cli("diff", "old", "new").errors[0]


def test_without_airflow_it_says_what_it_left_out(cli, monkeypatch):
    monkeypatch.setattr("dagwire_codegen.dag_files.loader.find_spec", lambda name: None)
    cli.write("old/stock.py", STOCK)
    cli.write("new/stock.py", STOCK)
    left_out = "`stock.py` does not load in either side: `Airflow is not installed`"
    assert between(cli, SALES, RETRIED) == [(None, None, left_out, False), *MORE_RETRIES]


def test_wrong_usage_is_refused(cli):
    cli.write("main/README.md", "")
    commit(cli.folder)
    for arguments, message in [
        (["nothing"], "neither a path nor a git revision"),
        (["--", "--output=x"], "neither a path nor a git revision"),
        (["main"], "both a path and a git revision"),
        (["HEAD:nothing"], "HEAD has no 'nothing'"),
    ]:
        output = cli("diff", *arguments)
        assert (output.status, message in output.err) == (2, True), output
    assert "no Dags found" in cli("diff", "HEAD").errors[0]


def test_users_text_stays_text_and_secrets_stay_out(cli):
    from markdown_it import MarkdownIt

    text = r"'`` <img src=x> **bold** [a](b) @team\n# title \x1b[2J `'"
    cli.write("old/sales.py", SALES)
    new = SALES.replace('id="sales"', f'id="sales", description={text}')
    new = new.replace("def report(self)", "def report(self, api_key: str = 'hunter2')")
    cli.write("new/sales.py", new)
    report = cli("diff", "old", "new").out
    tokens = MarkdownIt().parse(report)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert not any("@team" in child.content for child in inline if child.type == "text")
    assert "@team" in report
    assert "api_key" in report
    assert "\x1b" not in report
    assert "hunter2" not in report


@pytest.mark.parametrize(
    "url",
    [
        "https://lake.blob.invalid/a.csv?sv=2024&sig=hunter2%3D",
        "https://lake.s3.invalid/a.csv?X-Amz-Expires=60&X-Amz-Signature=hunter2",
        "https://hooks.slack.com/services/T0/B0/hunter2",
    ],
)
def test_the_key_in_a_signed_url_stays_out(cli, url):
    cli.write("old/sales.py", SALES)
    cli.write("new/sales.py", SALES.replace('id="sales"', f'id="sales", description="{url}"'))
    report = cli("diff", "old", "new").out
    assert url[:20] in report
    assert "hunter2" not in report


def test_a_fused_group_is_the_one_task_that_it_becomes(cli):
    wired = "g = f.group('etl', fused={}); g.load(g.extract())"
    old, new = (SALES.replace("f.load(f.extract())", wired.format(v)) for v in (False, True))
    found = {(task, text.split(",")[0], breaks) for _, task, text, breaks in between(cli, old, new)}
    assert found == {
        ("etl.extract", "removed", True),
        ("etl.load", "removed", True),
        ("etl", "added", False),
        (None, "group `etl`: removed", False),
    }


STEPS = SALES.replace("def report(self)", "def report(self, n: int, rate: int = 1)").replace(
    "        f.report()\n", "        WIRED\n"
)
FUSED = "f.group('g', fused=True)"


@pytest.mark.parametrize(
    ("wired", "line"),
    [
        (f"{FUSED}.report(N)", "step `g.report`: `argument n`: `1` -> `2`"),
        (
            f"{FUSED}.override(execution_timeout='PTNM').report(0)",
            "step `g.report`: `execution_timeout`: `0:01:00` -> `0:02:00`",
        ),
        ("f.expand.report(each([0]), N)", "`argument rate`: `1` -> `2`"),
        ("f.expand.report(each([0], batch=5), N)", "`argument rate`: `1` -> `2`"),
        (
            "f.report(variable('n', int, default=N))",
            '`argument n`: `"Variable n, or 1"` -> `"Variable n, or 2"`',
        ),
        ("f.report(variable('api_key', int, default=N))", None),
        ("f.expand.report(each([0], batch=N))", "`batch`: `1` -> `2`"),
        ("f.expand.report(each([N], batch=5))", "`items`: `[[1]]` -> `[[2]]`"),
        (
            f"for_each({FUSED}, [N], lambda g, n: g.report(n), batch=5)",
            "step `g.report`: `items`: `[[1]]` -> `[[2]]`",
        ),
        (
            f"f.report(repeat({FUSED}, 0, lambda g, n: g.extract().get(lambda o: o.total), "
            "max_iterations=N))",
            "step `g.__loop_gate`: `max_iterations`: `1` -> `2`",
        ),
        (
            "f.expand.report(each(variable('kN', list[int])))",
            '`values`: `"Variable k1"` -> `"Variable k2"`',
        ),
    ],
)
def test_a_change_to_a_call_is_listed_wherever_the_call_is(cli, wired, line):
    old, new = (STEPS.replace("WIRED", wired.replace("N", n)) for n in "12")
    assert [text for _, _, text, _ in between(cli, old, new)] == ([line] if line else [])


def test_a_changed_condition_is_listed(cli):
    wired = "f.when(f.extract().get(lambda order: order.total).equals({})).report()"
    old, new = (
        SALES.replace("f.load(f.extract())", "f.load(Order(1))").replace(
            "f.report()", wired.format(n)
        )
        for n in (1, 2)
    )
    ((_, _, text, breaking),) = between(cli, old, new)
    assert text.endswith('total == 1"` -> `"result of extract.total == 2"`')
    assert not breaking
