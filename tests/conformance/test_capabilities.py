"""The capability matrix is fresh, and a test that it names cannot go missing or be skipped."""

import pytest
from click.testing import CliRunner

from tools.capabilities import main

MATRIX = """\
States:
  success:
    how: a | b
    everywhere: [test_a.py::test_shared]
    memory: {n/a: no need}
    bundle: [tests/live/test_b.py::test_own]
"""
PASSED = {
    "tests.conformance.test_a test_shared[bundle]": "",
    "tests.conformance.test_a test_shared[to_dag]": "",
    "tests.live.test_b test_own[first]": "",
    "tests.live.test_b test_own[second]": "",
}


@pytest.fixture
def tool(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "capabilities.yaml").write_text(MATRIX)

    def run(*arguments):
        return CliRunner().invoke(main, ["--root", str(tmp_path), *map(str, arguments)])

    assert run().exit_code == 0
    return run


def report(folder, outcomes):
    cases = (
        '<testcase classname="{}" name="{}">{}</testcase>'.format(*test.split(), outcome)
        for test, outcome in outcomes.items()
        if outcome is not None
    )
    (folder / "junit.xml").write_text(f"<testsuites>{''.join(cases)}</testsuites>")
    return folder / "junit.xml"


def test_the_committed_page_is_fresh():
    result = CliRunner().invoke(main, ["--check"])
    assert (result.exit_code, result.output) == (0, "")


def test_the_page_links_each_proof_and_gives_each_reason(tool, tmp_path):
    link = "[yes](../tests/conformance/test_a.py)"
    row = rf"| `success` | a \| b | n/a: no need | {link} | {link} |"
    assert row in (tmp_path / "docs/capabilities.md").read_text()


def test_a_stale_page_fails_the_check_and_is_left_alone(tool, tmp_path):
    (tmp_path / "capabilities.yaml").write_text(MATRIX.replace("no need", "other words"))
    result = tool("--check")
    assert (result.exit_code, "stale" in result.output) == (1, True)
    assert "no need" in (tmp_path / "docs/capabilities.md").read_text()


def test_a_cell_with_no_test_and_no_reason_is_refused(tool, tmp_path):
    (tmp_path / "capabilities.yaml").write_text("States: {success: {how: x}}")
    result = tool()
    assert (result.exit_code, "success on memory needs a test" in result.output) == (1, True)


def test_a_report_in_which_every_named_test_passed_is_accepted(tool, tmp_path):
    assert tool("--results", report(tmp_path, PASSED)).exit_code == 0


@pytest.mark.parametrize(
    ("test", "outcome", "words"),
    [
        ("tests.conformance.test_a test_shared[to_dag]", None, "test_shared[to_dag]: missing"),
        ("tests.conformance.test_a test_shared[bundle]", "<failure/>", "[bundle]: failure"),
        ("tests.live.test_b test_own[second]", "<skipped/>", "test_own: skipped"),
    ],
)
def test_a_named_test_that_did_not_pass_is_refused(tool, tmp_path, test, outcome, words):
    result = tool("--results", report(tmp_path, PASSED | {test: outcome}))
    assert (result.exit_code, words in result.output) == (1, True)
