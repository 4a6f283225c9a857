"""How time and memory grow with ten times the input."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from benchmarks.bench import Bench, dagwire
from benchmarks.dags import Dags, mapping
from benchmarks.registry import row
from benchmarks.results import Result


@row("scale-tasks", "From 1,000 to 10,000 tasks")
def tasks(bench: Bench) -> Iterator[Result]:
    """Each command on one large Dag, beside the same command on a tenth of it."""
    every = ["gen", "check", "run", "serialize", "graph", "pack"]
    yield from _growth(bench, "tasks, layers", every, lambda n: Dags("b", "layers", n).dagwire())
    yield from _growth(
        bench, "tasks, fan-out", ["run"], lambda n: Dags("b", "fan-out", n).dagwire()
    )


@row("scale-items", "From 1,000 to 10,000 mapped items")
def items(bench: Bench) -> Iterator[Result]:
    """`dagwire run` on a Dag that maps one task, beside a tenth of the items."""
    yield from _growth(bench, "mapped items", ["run"], mapping, repeats=3)


@row("scale-files", "From 1,000 to 10,000 files")
def files(bench: Bench) -> Iterator[Result]:
    """Each command on a folder of small Dags, beside a tenth of the files."""
    commands = ["gen", "gen --check", "check"]
    yield from _growth(bench, "files", commands, lambda size: Dags("b", "chain", 2, size).dagwire())


def _growth(
    bench: Bench,
    what: str,
    commands: Sequence[str],
    sources: Callable[[int], dict[str, str]],
    repeats: int = 1,
) -> Iterator[Result]:
    sizes = bench.pick((1000, 10_000), (10, 100))
    prepare = bench.folder if commands[0] == "gen" else bench.project
    folders = [prepare(sources(size)) for size in sizes]
    for command in commands:
        if command == "pack":  # Fills the cache, which the smaller case would otherwise pay for.
            bench.run(folders[0], "dagwire", "pack")
        timed = [dagwire(folder, *command.split()) for folder in folders]
        small, large = bench.time(repeats, *timed, warm_up=False)
        case, name = f"{command}, {sizes[1]:,} {what}", f"at {sizes[0]:,}"
        yield Result(case, large.time, replace(small.time, name=name))
        yield Result(f"{case}, memory", large.memory, replace(small.memory, name=name), "MB")
