"""What keeping its results costs `dagwire run`."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.bench import Bench, Command
from benchmarks.dags import Dags
from benchmarks.registry import row
from benchmarks.results import Result

_COMMAND = """\
import sys
from dagwire_codegen.cli import main

if sys.argv[1] == "forget":
    import types
    from dagwire._memory.run import run_plan

    module = types.ModuleType("dagwire_codegen.running.resuming.run_and_keep")
    module.run_and_keep = lambda *arguments, **options: run_plan(*arguments[:4])
    sys.modules[module.__name__] = module
main(["run"])
"""


@row("keeping", "Keeping a local run's results")
def keeping(bench: Bench) -> Iterator[Result]:
    """`dagwire run` beside the same command with the code that keeps results taken out.

    The tasks do no work, so this is the largest share that keeping can have for such a Dag.
    """
    cases = [("chain", 10), ("layers", 200)]
    for case in bench.pick(cases, cases[:1]):
        dags = Dags("bench", *case)
        folder = bench.project(dags.dagwire())
        kept, forgotten = bench.time(
            9,
            Command("dagwire run", folder, [["python", "-c", _COMMAND, "keep"]]),
            Command("keeping nothing", folder, [["python", "-c", _COMMAND, "forget"]]),
        )
        yield Result(str(dags), kept.time, forgotten.time)
