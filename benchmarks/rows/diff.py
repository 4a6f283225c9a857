"""Comparing two versions of a project."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.bench import Bench, dagwire
from benchmarks.dags import Dags
from benchmarks.registry import row
from benchmarks.results import Result

_COMMITTER = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")


@row("diff", "Previewing a deploy")
def diff(bench: Bench) -> Iterator[Result]:
    """`dagwire diff HEAD` after an edit to one Dag, beside one `dagwire check` of the project."""
    dags = Dags("bench", "chain", 10, bench.pick(200, 3))
    folder = bench.project(dags.dagwire())
    bench.run(folder, "git", "init")
    bench.run(folder, "git", "add", "--all")
    bench.run(folder, "git", *_COMMITTER, "commit", "--no-gpg-sign", "--message=Add the Dags")
    (folder / "flow0.py").write_text(dags.dagwire(queue="other")["flow0.py"])
    bench.run(folder, "dagwire", "gen")
    if "10 changes" not in (report := bench.run(folder, "dagwire", "diff", "HEAD")):
        raise RuntimeError(f"diff missed the edit:\n{report}")
    compared, checked = bench.time(5, dagwire(folder, "diff", "HEAD"), dagwire(folder, "check"))
    yield Result(f"diff, {dags}", compared.time, checked.time)
