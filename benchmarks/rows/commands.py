"""Commands that a user waits for, from the start of the process to its end."""

from __future__ import annotations

import itertools
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.bench import Bench, Command, dagwire
from benchmarks.dags import Dags
from benchmarks.registry import row
from benchmarks.results import Result


@row("run", "Running a Dag locally")
def run(bench: Bench) -> Iterator[Result]:
    """`dagwire run` beside `airflow dags test`, from the start of the process to its end."""
    for shape, tasks, repeats in bench.pick(
        [("chain", 10, 3), ("layers", 200, 1)], [("chain", 3, 1)]
    ):
        dags = Dags("bench", shape, tasks)
        folder = bench.folder({"dag.py": dags.stock()})
        line = ["airflow", "dags", "test", dags.id]
        settings = bench.database | {"AIRFLOW__CORE__DAGS_FOLDER": str(folder)}
        (ours,) = bench.time(9, dagwire(bench.project(dags.dagwire()), "run"))
        test = Command("airflow dags test", folder, [line], environment=settings)
        (stock,) = bench.time(repeats, test, warm_up=False)
        yield Result(str(dags), ours.time, stock.time)
        yield Result(f"{dags}, memory", ours.memory, stock.memory, "MB")


@row("check", "Checking a Dag")
def check(bench: Bench) -> Iterator[Result]:
    """`dagwire check` beside `python dag.py`. "Edit" changes a task's signature first."""
    cases = [("chain", 10, 1), ("layers", 200, 1), ("fan-out", 10, 20)]
    for case in bench.pick(cases, cases[:1]):
        dags = Dags("bench", *case)
        folder = bench.project(dags.dagwire())
        both = [["dagwire", "gen"], ["dagwire", "check"]]
        fresh, edited, stock = bench.time(
            5,
            dagwire(folder, "check"),
            Command("dagwire gen, check", folder, both, _signature_editor(folder)),
            Command(
                "python dag.py", bench.folder({"dag.py": dags.stock()}), [["python", "dag.py"]]
            ),
        )
        yield Result(f"check, {dags}", fresh.time, stock.time)
        yield Result(f"edit, gen, check, {dags}", edited.time, stock.time)


@row("gen", "Finding a stale twin")
def gen(bench: Bench) -> Iterator[Result]:
    """`dagwire gen --check` on many files with one changed, beside `gen` on a single file."""
    count = bench.pick(500, 20)
    many = bench.project(Dags("bench", "chain", 10, count).dagwire())
    one = bench.project(Dags("bench", "chain", 10).dagwire())
    # It must find the stale twin, and so exit with 1.
    finds_it = [["sh", "-c", "dagwire gen --check 2>/dev/null; test $? = 1"]]
    checking, writing = bench.time(
        7,
        Command("gen --check", many, finds_it, _signature_editor(many)),
        Command("gen, one file", one, [["dagwire", "gen"]], _signature_editor(one)),
    )
    yield Result(f"gen --check, {count} files, one changed", checking.time, writing.time)


@row("pack", "Packing again")
def pack(bench: Bench) -> Iterator[Result]:
    """`dagwire pack` after a one-line edit, beside the first one. uv already has its downloads."""
    dags = Dags("bench", "chain", 10, imports_pandas=True)
    folder = bench.project(dags.dagwire())
    cache = bench.folder() / "cache"
    source = folder / "flow0.py"
    packing = dagwire(folder, "pack")._replace(environment={"DAGWIRE_CACHE_DIR": str(cache)})
    first, again = bench.time(
        7,
        packing._replace(name="first pack", before=lambda: shutil.rmtree(cache, True)),
        packing._replace(before=lambda: source.write_text(source.read_text() + "edited = 1\n")),
        warm_up=not bench.quick,  # So that uv has its downloads.
    )
    yield Result("pack again, with pandas", again.time, first.time)


@row("others", "Other commands")
def others(bench: Bench) -> Iterator[Result]:
    """These have no counterpart in Airflow."""
    dags = Dags("bench", "layers", bench.pick(200, 10))
    folder = bench.project(dags.dagwire())
    commands = [
        dagwire(folder, "serialize"),
        dagwire(folder, "graph"),
        dagwire(folder, "graph", "-o", "graph.svg"),
        dagwire(folder, "pack"),
        Command("mypy --strict", folder, [["mypy", "--strict", "."]], _forget_mypy(folder)),
    ]
    for cost in bench.time(3, *commands, warm_up=not bench.quick):
        yield Result(f"{cost.time.name}, {dags}", cost.time)
        yield Result(f"{cost.time.name}, {dags}, memory", cost.memory, unit="MB")


def _signature_editor(folder: Path) -> Callable[[], object]:
    """Return a function whose every call gives the first task a different optional parameter."""
    file = folder / "flow0.py"
    original, numbers = file.read_text(), itertools.count()
    return lambda: file.write_text(
        original.replace("def t0(self)", f"def t0(self, option{next(numbers)}: int = 0)")
    )


def _forget_mypy(folder: Path) -> Callable[[], object]:
    return lambda: shutil.rmtree(folder / ".mypy_cache", ignore_errors=True)
