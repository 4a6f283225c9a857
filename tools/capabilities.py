"""Write docs/capabilities.md from capabilities.yaml, and hold the matrix to the tests it names.

python -m tools.capabilities                      rewrite the page
python -m tools.capabilities --check              fail if the page is stale
python -m tools.capabilities --results JUNIT.xml  also fail unless every named test passed
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import click
import msgspec

from dagwire_codegen.files import write_atomically

ROOT = Path(__file__).resolve().parent.parent
TARGETS = {"memory": "In memory", "bundle": "Bundle", "to_dag": "`to_dag`"}

_INTRODUCTION = """\
<!-- Generated from capabilities.yaml by `python -m tools.capabilities`. Do not edit. -->

# Capabilities

These are the rows of Airflow's conformance table for language SDKs, on each place where a task
can run. A "yes" links to a test that proves it; [capabilities.yaml](../capabilities.yaml) names
them all, and CI fails if one is missing, skipped or failing. The bundle and `to_dag` tests of
running tasks use a real Airflow 3.4.1.
"""
_CLOSING = """\
## Random graphs

Seeded graphs that mix trigger rules, skips, failures, mapping, branching, groups, teardowns and
alerts run in memory and on Airflow, and their task states, values and run state are compared. CI
runs four. This runs more, on an Airflow that it starts on loopback:

```sh
python dev.py python -m tests.conformance.campaign --count 280
```

Airflow has one race: a task with a reason to be `skipped` and a reason to be `upstream_failed`,
such as one skipped and one failed upstream, gets whichever Airflow sees first. The comparison
allows that and what follows from it, which can include the run's state, and nothing else.
"""


class NotApplicable(msgspec.Struct, forbid_unknown_fields=True):
    """Why a row has no meaning on a target."""

    reason: str = msgspec.field(name="n/a")


class Row(msgspec.Struct, forbid_unknown_fields=True):
    """One capability, and the tests that prove it on each target."""

    how: str
    everywhere: list[str] = []
    """Tests of the conformance suite, which run once on each target that is not n/a."""
    memory: list[str] | NotApplicable = []
    bundle: list[str] | NotApplicable = []
    to_dag: list[str] | NotApplicable = []

    def proof(self, target: str) -> list[str] | NotApplicable:
        """Name the tests that prove this row on the target, or say why none can."""
        own: list[str] | NotApplicable = getattr(self, target)
        if isinstance(own, NotApplicable):
            return own
        return [f"tests/conformance/{test}[{target}]" for test in self.everywhere] + own


Matrix = dict[str, dict[str, Row]]


def load(path: Path) -> Matrix:
    """Read the matrix, and refuse a cell that has neither a test nor a reason."""
    try:
        matrix = msgspec.yaml.decode(path.read_bytes(), type=Matrix)
    except msgspec.DecodeError as error:
        raise click.ClickException(f"{path.name}: {error}") from None
    for name, target, proof in _cells(matrix):
        if not proof:
            raise click.ClickException(f"{name} on {target} needs a test, or a reason under n/a")
    return matrix


def page(matrix: Matrix) -> str:
    """Write the page's Markdown."""
    lines = [_INTRODUCTION]
    for section, rows in matrix.items():
        lines += [f"## {section}", "", _table_row("Row", "How", *TARGETS.values())]
        lines.append(_table_row(*["---"] * (len(TARGETS) + 2)))
        for name, row in rows.items():
            cells = (_cell(row.proof(target)) for target in TARGETS)
            lines.append(_table_row(f"`{name}`", row.how, *cells))
        lines.append("")
    return "\n".join([*lines, _CLOSING])


def unproven(matrix: Matrix, results: Sequence[Path]) -> list[str]:
    """Return one line for each named test that the JUnit reports do not show as passed."""
    outcomes: dict[str, set[str]] = {}
    for case in (case for path in results for case in ElementTree.parse(path).iter("testcase")):
        test = f"{case.attrib['classname'].replace('.', '/')}.py::{case.attrib['name']}"
        bad = {child.tag for child in case} & {"skipped", "failure", "error"}
        # A name with no brackets stands for every case of a parametrized test.
        for name in (test, test.partition("[")[0]):
            outcomes.setdefault(name, set()).update(bad)
    return [
        f"{name} on {target}: {test}: {', '.join(sorted(outcomes.get(test, ['missing'])))}"
        for name, target, proof in _cells(matrix)
        if isinstance(proof, list)
        for test in proof
        if outcomes.get(test) != set()
    ]


def _cells(matrix: Matrix) -> Iterator[tuple[str, str, list[str] | NotApplicable]]:
    for rows in matrix.values():
        for name, row in rows.items():
            yield from ((name, target, row.proof(target)) for target in TARGETS)


def _cell(proof: list[str] | NotApplicable) -> str:
    if isinstance(proof, NotApplicable):
        return f"n/a: {proof.reason}"
    return f"[yes](../{proof[0].partition('::')[0]})"


def _table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


@click.command()
@click.option("--check", is_flag=True, help="Only report whether the page is stale.")
@click.option(
    "--results",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A --junitxml report of pytest. Together they cover the suite. Implies --check.",
)
@click.option("--root", type=click.Path(exists=True, path_type=Path), default=ROOT, hidden=True)
def main(check: bool, results: tuple[Path, ...], root: Path) -> None:
    """Write docs/capabilities.md from capabilities.yaml."""
    matrix = load(root / "capabilities.yaml")
    path, wanted = root / "docs" / "capabilities.md", page(matrix).encode()
    problems = unproven(matrix, results) if results else []
    if not path.exists() or path.read_bytes() != wanted:
        if check or results:
            problems.append("docs/capabilities.md is stale; run `python -m tools.capabilities`")
        else:
            write_atomically(path, wanted)
    if problems:
        raise click.ClickException("\n".join(problems))


if __name__ == "__main__":
    main()
