import pytest

from dagwire import DagError
from dagwire_codegen.sources import find_sources
from tests.twins.project import SALES, Project


def found(project: Project, path: str = ".") -> list[tuple[str, str]]:
    return [(str(s.root.relative_to(project.root)), s.module) for s in find_sources(path)]


def test_environments_build_output_and_twins_are_skipped(project: Project) -> None:
    for name in (".git/a", "env/a", "build/a", "dist/a", "node_modules/a", "lib/site-packages/a"):
        project.write(f"{name}.py", "")
    project.write("env/pyvenv.cfg", "")
    project.write("sales.py", SALES)
    project.write("cross_ref.py", "")
    (project.root / "loop").symlink_to(project.root)
    (project.root / "dangling.py").symlink_to("nowhere")
    project.gen()
    assert found(project) == [(".", "cross_ref"), (".", "sales")]


def test_a_module_is_named_from_the_top_of_its_package(project: Project) -> None:
    for name in ("src/shop/__init__", "src/shop/build/__init__", "src/shop/build/a", "dags/b"):
        project.write(f"{name}.py", "")
    assert found(project) == [
        ("dags", "b"),
        ("src", "shop"),
        ("src", "shop.build"),
        ("src", "shop.build.a"),
    ]
    assert found(project, "src/shop/build/a.py") == [("src", "shop.build.a")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("from sales_ref import R", ("dags/team", "sales")),
        ("from team.sdk import DAG", ("dags/team", "sales")),
        ("from .sales_ref import R", ("dags", "team.sales")),
        ("from team.sales_ref import R", ("dags", "team.sales")),
        ("from dags.team.sales_ref import R", (".", "dags.team.sales")),
    ],
)
def test_imports_show_a_package_that_has_no_init(
    project: Project, line: str, expected: tuple[str, str]
) -> None:
    project.write("dags/team/sales.py", line)
    assert found(project) == [expected]


def test_a_file_that_is_not_python_is_refused(project: Project) -> None:
    with pytest.raises(DagError, match=r"notes\.txt is not a Python file"):
        find_sources(project.write("notes.txt", ""))
