"""The command line: which rows to measure, and where the results go."""

from __future__ import annotations

import tempfile
import time
import traceback
from contextlib import closing
from importlib.metadata import distributions
from pathlib import Path

import click

from benchmarks import page
from benchmarks.bench import Bench
from benchmarks.registry import Row, all_rows
from tools import postgres, programs
from tools.local_airflow import ROOT

ROWS = all_rows()
_LISTING = "\b\nRows:\n" + "\n".join(f"  {name:<16}{row.title}" for name, row in ROWS.items())


@click.command(epilog=_LISTING, context_settings={"max_content_width": 100})
@click.argument("names", nargs=-1, type=click.Choice(list(ROWS)), metavar="[ROW]...")
@click.option("--brief", is_flag=True, help="The same cases, with a third of the samples.")
@click.option("--quick", is_flag=True, help="Small cases, once: only shows that the rows work.")
@click.option("--publish", is_flag=True, help="Write to docs/performance.md, not dist/.")
@click.option(
    "--airflow",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The home of a running tools.local_airflow, in place of a new one.",
)
def main(
    names: tuple[str, ...], brief: bool, quick: bool, publish: bool, airflow: Path | None
) -> None:
    """Measure dagwire beside stock Airflow: every row, or those named. Use an idle machine."""
    if quick and publish:
        raise click.UsageError("the figures of --quick are not good enough to publish")
    if not postgres.is_available():
        raise click.ClickException(programs.POSTGRES.how_to_install())
    path = ROOT / ("docs" if publish else "dist") / "performance.md"
    with (
        tempfile.TemporaryDirectory(prefix="dagwire-bench-") as folder,
        closing(Bench(Path(folder), airflow, quick=quick, brief=brief)) as bench,
    ):
        chosen = [row for name, row in ROWS.items() if name in names or not names]
        unmeasured = [row.name for row in chosen if not _measure(row, bench, path)]
    click.echo(f"The results are in {path}")
    if unmeasured:
        raise click.ClickException(f"could not measure: {', '.join(unmeasured)}")


def _measure(row: Row, bench: Bench, path: Path) -> bool:
    """Measure one row and write it to the page. Tell whether that worked."""
    if row.needs and not any(distributions(name=row.needs)):
        command = f"python dev.py with-providers python -m benchmarks {row.name}"
        click.echo(f"{row.name} needs {row.needs}; run `{command}`")
        return False
    started, results = time.monotonic(), []
    try:
        for result in row.measure(bench):
            results.append(result)
            click.echo(f"  {'; '.join(result.cells())}")
        page.update(path, row, results, ROWS)
    except Exception:  # The other rows are still worth their minutes.
        traceback.print_exc()
        return False
    click.echo(f"{row.name}: {time.monotonic() - started:.0f} s")
    return True


if __name__ == "__main__":
    main()
