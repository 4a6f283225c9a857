"""The command line: which rows to measure, and where the results go."""

from __future__ import annotations

import tempfile
import time
import traceback
from contextlib import closing
from pathlib import Path

import click

from benchmarks import report
from benchmarks.bench import Bench
from benchmarks.results import Result
from benchmarks.rows import ROWS

_LISTING = "\b\nRows:\n" + "\n".join(f"  {name:<12}{row.__doc__}" for name, row in ROWS.items())


@click.command(epilog=_LISTING, context_settings={"max_content_width": 100})
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)), metavar="[ROW]...")
@click.option("--quick", is_flag=True, help="Small cases, few repeats: shows that the rows work.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="dist/benchmarks",
    show_default=True,
    help="Where results.json, results.md and chart.svg go.",
)
@click.option(
    "--airflow",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The home of a running tools.local_airflow, in place of a new one.",
)
def main(rows: tuple[str, ...], quick: bool, out: Path, airflow: Path | None) -> None:
    """Measure dagwire beside stock Airflow: every row, or those named. Use an idle machine."""
    results: list[Result] = []
    broken = []
    with (
        tempfile.TemporaryDirectory(prefix="dagwire-bench-") as folder,
        closing(Bench(Path(folder), quick, airflow)) as bench,
    ):
        for name in [name for name in ROWS if name in rows or not rows]:
            started = time.monotonic()
            try:
                for result in ROWS[name](bench):
                    results.append(result)
                    click.echo(f"  {report.line(result)}")
            except Exception:  # The other rows are still worth their minutes.
                traceback.print_exc()
                broken.append(name)
            click.echo(f"{name}: {time.monotonic() - started:.0f} s")
            report.write(results, out, quick)
    missed = sum(result.met is False for result in results)
    click.echo(f"{len(results)} results, {missed} short of their goal: {out}/results.md")
    if broken:
        raise click.ClickException(f"could not measure: {', '.join(broken)}")


if __name__ == "__main__":
    main()
