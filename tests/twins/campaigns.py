"""Long runs against the generator. The tests run a small sample of each.

python -m tests.twins.campaigns corpus    the standard library and Airflow, as if they were Dags
python -m tests.twins.campaigns kill      kill `dagwire gen` at 100 random points
"""

import ast
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from dagwire_codegen.sources import Read, python_files, read_file
from dagwire_codegen.twins import refresh_twins
from dagwire_codegen.twins.generator import Generated, generate
from tests.twins.project import SALES


def corpus() -> list[Path]:
    folders = (sysconfig.get_path("stdlib"), Path(sysconfig.get_path("purelib"), "airflow"))
    return [path for folder in folders for path in python_files(folder)]


def read_corpus(paths: Iterable[Path]) -> Counter[str]:
    """Make every method a task; then again without the ones refused, so that a twin comes out."""
    counts: Counter[str] = Counter()
    read = cache(read_file)
    for path in paths:
        counts["files"] += 1
        content = path.read_bytes()
        try:
            with warnings.catch_warnings(action="ignore"):
                lines, tree = decode_source(content).split("\n"), ast.parse(content)
        except (SyntaxError, ValueError):
            assert _generate(path, content + b"\n# dagwire", read).problems, path
            counts["not Python"] += 1
            continue
        methods = {
            node
            for owner in tree.body
            if isinstance(owner, ast.ClassDef)
            for node in owner.body
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        }
        counts["methods"] += len(methods)
        while methods:
            source, method_at = _as_tasks(lines, methods)
            generated = _generate(path, source, read)
            spans = [problem.span for problem in generated.problems]
            refused = {method_at.get(s.line) for s in spans if s and s.path == str(path)} & methods
            for name, twin in generated.files.items():
                compile(twin or b"", name, "exec")
                counts.update({"twins": 1, "tasks in twins": len(methods)})
            methods = methods - refused if refused else set()
    return counts


def _as_tasks(
    lines: list[str], methods: set[ast.FunctionDef | ast.AsyncFunctionDef]
) -> tuple[bytes, dict[int, ast.AST]]:
    starts = {min(n.lineno for n in (method, *method.decorator_list)): method for method in methods}
    marked: list[str] = []
    method_at: dict[int, ast.AST] = {}
    current = None
    for number, line in enumerate(lines, 1):
        if number in starts:
            current = starts[number]
            marked.append(line[: current.col_offset] + "@Dagwire.Task")
        # It is saved as UTF-8, whatever its coding line said.
        marked.append("" if number < 3 and line.startswith("#") else line)
        if current:
            method_at[len(marked)] = current
    marked.append("from dagwire import Builder as Dagwire\n")
    return "\n".join(marked).encode(), method_at


def _generate(path: Path, content: bytes, read: Read) -> Generated:
    return generate([str(path)], lambda name: content if name == str(path) else read(name))


def kill_gen(folder: Path, times: int, seed: int = 0) -> Counter[str]:
    """After each kill every twin is whole, old or new, and the next run finishes the job."""

    def write_sources(returns: str) -> None:
        for number in range(40):
            (folder / f"dag{number}.py").write_text(SALES.replace("-> str", f"-> {returns}"))

    def twins() -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in folder.glob("*_ref.py")}

    versions = {}
    for returns in ("bytes", "str"):
        write_sources(returns)
        refresh_twins(folder)
        versions[returns] = twins()
    chance = random.Random(seed)
    counts: Counter[str] = Counter()
    for turn in range(times):
        old, new = ("bytes", "str") if turn % 2 else ("str", "bytes")
        write_sources(new)
        before = set(os.listdir(folder))
        command = [sys.executable, "-m", "dagwire_codegen", "gen", str(folder)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            # Writing is the last few milliseconds of a run, so the clock starts at the first file.
            while process.poll() is None and set(os.listdir(folder)) == before:
                time.sleep(0.0002)
            time.sleep(chance.uniform(0, 0.006))
            process.kill()
        found = twins()
        assert found.keys() == versions[new].keys()
        assert all(found[path] in (versions[old][path], versions[new][path]) for path in found)
        extent = "all" if found == versions[new] else "none" if found == versions[old] else "some"
        counts[f"{extent} replaced"] += 1
        assert refresh_twins(folder)[1] == [] and twins() == versions[new]
    return counts


if __name__ == "__main__":
    if sys.argv[1:] == ["corpus"]:
        print(dict(read_corpus(corpus())))
    elif sys.argv[1:] == ["kill"]:
        with tempfile.TemporaryDirectory() as scratch:
            print(dict(kill_gen(Path(scratch), 100)))
    else:
        sys.exit(__doc__)
