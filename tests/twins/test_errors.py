"""Each mistake is reported at the user's line, all in one go, and then no file changes."""

import pytest

from tests.twins.project import SALES, Project, dag_with, generated_from, task

INPUT = "class A(TaskInput): ...\nclass B(A): ...\n"
RESERVED = "after override group expand when params setup teardown on_failure operator dag build"


def only_problem(source: str | bytes, name: str = "sales.py") -> tuple[str, str]:
    """The problem's text, and the source that it points at."""
    generated = generated_from({name: source})
    [problem] = generated.problems
    assert generated.files == {}
    span = problem.span
    assert span
    text = source if isinstance(source, str) else source.decode("latin-1")
    line = text.split("\n")[span.line - 1]
    return str(problem), line[span.column - 1 : span.end_column and span.end_column - 1]


@pytest.mark.parametrize("name", [*RESERVED.split(), "DAG_ID", "_call", "__init__"])
def test_a_reserved_name_says_to_keep_the_id(name: str) -> None:
    text, culprit = only_problem(task(f"{name}(self) -> None"))
    assert culprit == name
    assert f'rename the method, and keep the task id with @Builder.Task(id="{name}")' in text


@pytest.mark.parametrize(
    ("source", "words", "culprit"),
    [
        (task("lóad(self, größe: int, x) -> None"), "'x' of lóad() has no type annotation", "x"),
        (task("load(self, x: int)"), "the result of load() has no type annotation", "load"),
        (task("load(self, *rows: int) -> None"), "cannot take *rows", "rows"),
        (task("load(self, **rest: int) -> None"), "cannot take **rest", "rest"),
        (task("load() -> None"), "has no `self`", "load"),
        (task("load(rows: int) -> None"), "has no `self`", "load"),
        (task("load(self, __x: int) -> None"), "Python renames '__x'", "__x"),
        (task("load(self, x: list[Ordr]) -> None"), "names 'Ordr', which", "list[Ordr]"),
        (task("load(self, x: 'list[') -> None"), "does not spell a type", "'list['"),
        (task("load(self, x: int(3)) -> None"), "is not a type", "int(3)"),
        (task("load(self, x: dict[str:int]) -> None"), "has a slice", "dict[str:int]"),
        (task("load(self, a: A, n: int) -> None", INPUT), "cannot also take 'n'", "n"),
        (task("load(self, a: A, b: 'B') -> None", INPUT), "cannot also take 'b'", "b"),
        (
            dag_with("@staticmethod\n@Builder.Task\ndef a(self) -> int: ..."),
            "ordinary method",
            "staticmethod",
        ),
        (
            dag_with("@Builder.Task\ndef a(self) -> int: ...\n" * 2),
            "the first is at /project/sales.py:5",
            "a",
        ),
        (dag_with("@wiring\ndef flow(f, tags: str): ..."), "build() needs that name", "tags"),
        (dag_with("@wiring\ndef flow(f, shop): ..."), "has no type annotation", "shop"),
        (
            dag_with("@Builder.Task(retires=1)\ndef a(self) -> int: ..."),
            "did you mean 'retries'?",
            "1",
        ),
        (dag_with("@Builder.Task(retry_delay='5m')\ndef a(self) -> int: ..."), "PT5M", "'5m'"),
        (
            dag_with("pass", options="description='é', schedul=None"),
            "did you mean 'schedule'?",
            "None",
        ),
        (
            dag_with("pass", options="start_date='2026-13-01T00:00'"),
            "start_date",
            "'2026-13-01T00:00'",
        ),
        (dag_with("pass", options="dagrun_timeout=''"), "dagrun_timeout", "''"),
        (dag_with("pass", options="task_defaults=Builder.Task(pol='a')"), "'pool'", "'a'"),
        (dag_with("pass", options="'sales'"), "write id=", "'sales'"),
        (dag_with("pass", options="to=NAME"), "string literal", "NAME"),
        (dag_with("pass", options="to='a b'"), "must be a class name", "'a b'"),
        (task("a(self) -> SalesRef", "class SalesRef: ...\n"), "needs the name SalesRef", "Sales"),
        (dag_with("x = 1 $"), "syntax error", "$"),
        (b"import dagwire\n\n\nx = '\xe9'\n", "not valid utf-8", "x = '\xe9'"),
        (b"# coding: klingon\nimport dagwire\n", "klingon", "# coding: klingon"),
        (b"import dagwire\0\n", "null bytes", "import dagwire\0"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_mistake_is_named_where_it_is(source: str | bytes, words: str, culprit: str) -> None:
    text, pointed_at = only_problem(source)
    assert words in text
    assert pointed_at == culprit


def test_a_file_name_that_cannot_be_imported_is_refused() -> None:
    text, _ = only_problem(SALES, "my-sales.py")
    assert "rename the file" in text


def test_a_nested_base_class_is_refused() -> None:
    outer = "class Outer:\n class Inner:\n  @Builder.Task\n  def a(self) -> int: ...\n"
    text, culprit = only_problem(dag_with("pass", outer).replace("Sales", "Sales(Outer.Inner)"))
    assert "move it to the top level" in text and culprit == "Inner"


def test_endless_nesting_is_refused_without_a_crash() -> None:
    for annotation in ("int" + " | int" * 20_000, repr("list[" * 5_000 + "int" + "]" * 5_000)):
        assert generated_from({"sales.py": task(f"load(self) -> {annotation}")}).problems


def test_all_mistakes_come_at_once_and_nothing_is_written(project: Project) -> None:
    project.write("good.py", SALES)
    project.write("gone.py", SALES)
    assert project.gen("gone.py").exit_code == 0
    (project.root / "gone.py").unlink()
    project.write("a.py", dag_with("@Builder.Task(retry_delay='5m')\ndef when(self, x): ..."))
    project.write("b.py", "from dagwire import (\n")
    project.write("c.py", SALES)
    project.write("c_ref.py", "precious = True\n")
    before = project.snapshot()

    result = project.gen()

    places = [line.split(": error:")[0] for line in result.stderr.splitlines() if "error:" in line]
    assert places == ["a.py:4:31", "a.py:5:9", "a.py:5:9", "a.py:5:20", "b.py:1:21", "c_ref.py:1:1"]
    assert result.exit_code == 1 and "Traceback" not in result.output
    assert project.snapshot() == before


def test_a_broken_file_matters_only_if_a_dag_does(project: Project) -> None:
    project.write("sales.py", SALES)
    project.write("old.py", "@deco\nclass A:\n    print 'python 2'\n")
    assert project.gen().exit_code == 0
    project.write("sales.py", SALES.replace("class Sales:", "class Sales(old.A):") + "import old")
    assert "old.py:3:5: error: syntax error" in project.gen().stderr


def test_a_folder_that_does_not_use_dagwire_is_an_error(project: Project) -> None:
    project.write("other.py", "x = 1")
    result = project.gen()
    assert result.exit_code == 1 and "no Dags found" in result.stderr
    project.write("objects.py", "from dagwire import DagDef")
    assert project.gen().exit_code == 0


def test_wrong_usage_exits_with_2(project: Project) -> None:
    assert project.gen("--check", "--watch").exit_code == 2
    assert project.gen("nowhere").exit_code == 2
