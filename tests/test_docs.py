"""The docs' code blocks run as a reader would follow them, each page in a folder of its own.

A Python block whose first line names a file is saved as that file. A diff block edits the file that
it matches. A console block's `dagwire` commands are run, and every line shown must be printed.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FILE_NAME = re.compile(r"# ([\w/]+\.py)\b")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def python(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def comparable(text):
    return re.sub(r" +", " ", re.sub(r"[\d.]+ m?s\b", "TIME", text))


def apply_diff(folder, diff):
    old, new = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in (sign, " "))
        for sign in "-+"
    )
    (path,) = [path for path in folder.glob("*.py") if old in path.read_text(encoding="utf-8")]
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def follow_console(folder, session):
    """Whether the last command shows an error on purpose."""
    for command, shown in re.findall(r"^\$ dagwire (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
        done = python(folder, "dagwire_codegen", *shlex.split(command))
        printed = comparable(done.stdout + done.stderr)
        for line in comparable(shown).splitlines():
            assert re.search(".*".join(map(re.escape, line.split("..."))), printed), printed
        assert done.returncode == ("error: " in shown or ": failed" in shown), printed
    return "error: " in session


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "python" in dict(blocks(p))], ids=lambda page: page.name
)
def test_the_code_on_a_page_works(page, tmp_path, tmp_path_factory):
    broken_on_purpose = False
    for language, text in blocks(page):
        if language == "python":
            name = FILE_NAME.match(text)
            assert name, f"a Python block starts with its file's name:\n{text}"
            (tmp_path / name[1]).parent.mkdir(exist_ok=True)
            (tmp_path / name[1]).write_text(text, encoding="utf-8")
        elif language == "diff":
            apply_diff(tmp_path, text)
        elif language == "console":
            broken_on_purpose = follow_console(tmp_path, text)
    typed = [path.name for path in tmp_path.glob("*.py") if "airflow" not in path.read_text()]
    if any("dagwire" in path.read_text() for path in tmp_path.rglob("*.py")):
        assert python(tmp_path, "dagwire_codegen", "gen").returncode == 0
    checks = [["dagwire_codegen", "check"]]
    if typed:
        cache = tmp_path_factory.getbasetemp() / "docs-mypy"
        checks.append(["mypy", "--strict", f"--cache-dir={cache}", *typed])
    if any(tmp_path.glob("test_*.py")):
        checks.append(["pytest", "-q", "-p", "no:cacheprovider"])
    for check in checks:
        done = python(tmp_path, *check)
        assert done.returncode == broken_on_purpose, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
