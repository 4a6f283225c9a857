import ast
import inspect
import random
import resource
import subprocess
import sys
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from dagwire_codegen.twins.edits import was_edited
from tests.twins.campaigns import corpus, kill_gen, read_corpus
from tests.twins.project import GOLDEN, SALES, Project, dag_with, generated_from, task, twin_of

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)

PIECES = ['"""', "'''", '"', "'", "\\", "\n", "\r", "\t", " ", "\0", "\x1b[2J", "\u2028", "\ud800"]
PIECES += ["{{ ds }}", "{% x %}", "{0}", "$(id)", "#", "é", '\n__dagwire_twin__ = ""\n']
hostile_text = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)


def function_named(name: str, twin: str) -> ast.FunctionDef:
    *_, last = (n for n in ast.walk(ast.parse(twin)) if getattr(n, "name", None) == name)
    assert isinstance(last, ast.FunctionDef)
    return last


@quick
@given(hostile_text)
def test_docstrings_ids_and_literals_stay_text(text: str) -> None:
    source = dag_with(
        f"@Builder.Task\ndef load(self) -> Literal[{text!r}]:\n    {text!r}",
        "from typing import Literal\n",
        f"id={text!r}",
    )
    twin = twin_of(source.encode())
    load = function_named("load", twin)
    assert (ast.get_docstring(load) or "").split() == inspect.cleandoc(text).split()
    assert len(load.body) == 2 + bool(text.strip())
    assert load.returns and ast.unparse(load.returns) == ast.unparse(
        ast.parse(f"TaskRef[Literal[{text!r}]]")
    )
    [dag_id] = (n.value for n in ast.walk(ast.parse(twin)) if isinstance(n, ast.AnnAssign))
    assert dag_id and ast.literal_eval(dag_id) == text
    assert generated_from({"sales.py": source.encode(), "sales_ref.py": twin.encode()}).fresh


TYPES = st.recursive(
    st.sampled_from(["int", "None", "Client", "In", "Row", "'Row'", "Literal['a']", "Literal[1]"]),
    lambda inner: (
        st.builds("list[{}]".format, inner)
        | st.builds("{} | {}".format, inner, inner)
        | st.builds("Annotated[{}, lambda x: x]".format, inner)
        | st.builds(repr, inner)
    ),
    max_leaves=3,
)
PARAMETERS = st.lists(
    st.sampled_from(["/", "*", "a: {}", "b: {}", "c: {} = 1", "In: {} = 2"]),
    max_size=4,
    unique=True,
)
SIGNATURES = st.builds(
    lambda name, parameters, a, b: (
        f"{name}({', '.join(['self', *parameters]).replace('{}', a)}) -> {b}"
    ),
    st.sampled_from(["load", "list", "TaskRef"]),
    PARAMETERS,
    TYPES,
    TYPES,
)
PREAMBLE = "from typing import Annotated, Literal\nfrom models import In, Row\n"


@settings(quick, max_examples=200)
@given(SIGNATURES)
def test_a_twin_is_valid_python_and_is_then_fresh(signature: str) -> None:
    source = task(signature, PREAMBLE)
    for content in generated_from({"sales.py": source}).files.values():
        compile(content, "twin", "exec")
        assert not was_edited(content)
        assert generated_from({"sales.py": source, "sales_ref.py": content}).fresh


@settings(quick, max_examples=400)
@given(st.data())
def test_a_damaged_source_gives_a_valid_twin_or_a_located_problem(data: st.DataObject) -> None:
    source = (GOLDEN / "spellings.py").read_bytes()
    for _ in range(data.draw(st.integers(1, 2))):
        start = data.draw(st.integers(0, len(source)))
        patch = data.draw(st.sampled_from([b"", b"*", b'"', b"\xff", b"\\\n", b"()", b".x", b"\f"]))
        source = source[:start] + patch + source[start + data.draw(st.integers(0, 12)) :]
    generated = generated_from({"sales.py": source})
    assert all(problem.span for problem in generated.problems)
    for content in generated.files.values():
        compile(content or b"", "twin", "exec")


def test_a_sample_of_the_standard_library_and_airflow_is_read() -> None:
    paths = [path for path in corpus() if path.stat().st_size < 20_000]
    counts = read_corpus(random.Random(0).sample(paths, 80))
    assert counts["tasks in twins"] > 10


def test_a_killed_run_leaves_only_whole_twins(tmp_path: Path) -> None:
    assert kill_gen(tmp_path, times=4).total() == 4


def test_on_a_full_disk_no_twin_changes(project: Project) -> None:
    project.write("a.py", task("load(self) -> None"))
    project.write("b.py", SALES)
    project.gen()
    project.write("a.py", task("load(self) -> int"))
    project.write("b.py", SALES.replace("-> str", "-> bytes"))
    before = project.snapshot()
    room = len(project.read("b_ref.py")) - 100  # Enough for the first twin, not for the second.

    result = subprocess.run(
        [sys.executable, "-B", "-m", "dagwire_codegen", "gen"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )

    assert result.returncode == 1 and "error: cannot write b_ref.py" in result.stderr
    assert "Traceback" not in result.stderr
    assert project.snapshot() == before
