"""Forms of real source, beyond those in golden/."""

import ast
import codecs
import sys

import pytest

from dagwire_codegen.twins.generator import generate
from tests.twins.project import SALES, Project, dag_with, task, twin_of, twins_of

COMMON = """
    from dagwire import Builder
    class Common:
        @Builder.Task
        def notify(self) -> None: ...
"""


def subclass(imports: str, bases: str) -> str:
    return f"from dagwire import Builder\n{imports}\n@Builder.Dag\nclass Sales({bases}): ...\n"


ACCENTED = SALES.replace("Add them up", "Añade")


@pytest.mark.parametrize(
    "variant",
    [
        ACCENTED.replace("\n", "\r\n").encode(),
        ACCENTED.replace("\n", "\r").encode(),
        codecs.BOM_UTF8 + ACCENTED.encode(),
        b"# -*- coding: latin-1 -*-\n" + ACCENTED.encode("latin-1"),
        ACCENTED.replace("    @", "\t@")
        .replace("    def", "\tdef")
        .replace("        return", "\t\treturn")
        .replace('        """R', '\t\t"""R')
        .replace('        """A', '\t\t"""A')
        .replace("        f.load", "\t\tf.load")
        .encode(),
        ACCENTED.replace("\n", "  \n").encode(),
        ACCENTED.replace("\n\n\n", "\n\f\n").rstrip().encode(),
        ACCENTED.replace("from sales_ref", "# \u2028 \x85\nfrom sales_ref").encode(),
    ],
    ids=["crlf", "cr", "bom", "latin-1", "tabs", "trailing-space", "form-feed", "line-separator"],
)
def test_how_a_file_is_saved_does_not_change_its_twin(variant: bytes) -> None:
    assert twin_of(variant) == twin_of(ACCENTED)


@pytest.mark.parametrize(
    ("imports", "builder", "client"),
    [
        ("import dagwire", "dagwire.Builder", "dagwire.Client"),
        ("import dagwire.testing", "dagwire.Builder", "'dagwire.Client'"),
        ("from dagwire import *", "Builder", "Client"),
        ("import dagwire as d\nB, C = 1, 2\nB = d.Builder\nC = d.Client", "B", "C"),
        ("from compat import Make, Api", "Make", "Api"),
        ("import compat", "compat.Make", "compat.Api"),
        ("from compat import *", "Make", "Api"),
        ("try:\n from dagwire import *\nexcept ImportError:\n pass", "Builder", "Client"),
        ("import dagwire as d, typing as t", "d.Builder", "t.Annotated[d.Client, 1]"),
        ("import dagwire as d, typing as t", "d.Builder", "t.Optional['d.Context']"),
        ("import dagwire as d\nMaybe = d.Client | None", "d.Builder", "Maybe"),
    ],
)
def test_our_names_are_found_however_they_were_imported(
    imports: str, builder: str, client: str
) -> None:
    source = (
        f"{imports}\n@{builder}.Dag\nclass Sales:\n"
        f" @{builder}.Task\n def load(self, a: int, c: {client}, b: str) -> None: ..."
    )
    compat = "from dagwire import Builder as Make, Client as Api"
    twin = twins_of({"sales.py": source, "compat.py": compat})["sales_ref.py"]
    assert "def load(self, a: In[int], b: In[str]) -> TaskRef[None]:" in twin


def test_someone_elses_client_is_data_and_their_builder_is_ignored() -> None:
    assert "c: In[Client]" in twin_of(task("load(self, c: Client) -> None", "class Client: ...\n"))
    assert twins_of({"a.py": "from lib import Builder\n@Builder.Dag\nclass A: ..."}) == {}


@pytest.mark.parametrize(
    ("preamble", "written", "spelled", "imported"),
    [
        ("import a.b\nimport a.c\n", "a.b.T", "a.b.T", "import a.b"),
        ("import pandas as pd\n", "'pd.DataFrame'", "pd.DataFrame", "import pandas as pd"),
        (
            "from m import T as U\n",
            "dict[str,'list[\"U\"]']",
            "dict[str, list[U]]",
            "from m import T as U",
        ),
        ("if TYPE_CHECKING:\n from m import T\nelse:\n T = object\n", "T", "T", "from m import T"),
        (
            "try:\n from new import T\nexcept ImportError:\n from old import T\n",
            "T",
            "T",
            "from new import T",
        ),
        ("from m import *\n", "T", "T", "from sales import T"),
        ("from typing import *\n", "Optional[int]", "Optional[int]", "from typing import Optional"),
        ("from . import m\n", "m.T", "m.T", "from . import m"),
        (
            "from typing import Literal as L\n",
            "L['a' 'b', 0x10, b'x', None]",
            "L[\"ab\", 16, b'x', None]",
            "from typing import Literal as L",
        ),
        ("from m import E\nfrom m import L\n", "L[E.A]", "L[E.A]", "from m import E, L"),
        ("Ids = list[int]\n", "(\n Ids  # why\n | None\n)", "Ids | None", "from sales import Ids"),
        (
            "Ids = list[int]\n",
            "tuple[()] | tuple[(Ids, ...)]",
            "tuple[()] | tuple[Ids, ...]",
            "from sales import Ids",
        ),
        ("class \u00b5: ...\n", "\u00b5", "\u03bc", "from sales import \u03bc"),
    ],
)
def test_a_type_is_imported_from_where_the_source_got_it(
    preamble: str, written: str, spelled: str, imported: str
) -> None:
    twin = twin_of(task(f"load(self, x: {written}) -> None", preamble))
    assert f"x: In[{spelled}]" in twin
    assert f"# Sales.load\n    {imported}\n\n__dagwire_twin__" in twin


@pytest.mark.parametrize(
    ("parameters", "kept"),
    [
        ("self, c: Client, /, a: int", "self, a: In[int]"),
        ("self, a: int, *, c: Context", "self, a: In[int]"),
        ("self, *, a: int = 1, b: int", "self, *, a: In[int] = DEFAULT, b: In[int]"),
        ("this, self: int, params: int", "this, self: In[int], params: In[int]"),
    ],
)
def test_parameters_keep_their_kinds(parameters: str, kept: str) -> None:
    assert f"def load({kept}) ->" in twin_of(task(f"load({parameters}) -> None"))


def test_a_task_may_have_the_name_of_a_builtin_that_twins_use() -> None:
    twin = twin_of(task("list(self) -> int"))
    assert "from builtins import list as list_" in twin
    assert "def list(self) -> TaskRef[list_[int]]:" in twin


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ("", 'DAG_ID: ClassVar[str] = "Sales"'),
        ("id='a\"\\n\\'); import os #'", 'DAG_ID: ClassVar[str] = "a\\"\\n\'); import os #"'),
        ("id=f'{PREFIX}_sales'", None),
        ("**SHARED", None),
    ],
)
def test_the_dag_id_is_written_only_when_the_source_shows_it(options: str, line: str) -> None:
    twin = twin_of(dag_with("pass", options=options))
    assert line in twin if line else "DAG_ID" not in twin


@pytest.mark.parametrize(
    ("preamble", "value", "typed"),
    [
        ("class P: ...\n", "P", "P"),
        ("class P: ...\n", "P(region='uk')", "P"),
        ("class P: ...\nUK = P()\n", "UK", "P"),
        ("import lib\n", "lib.Params", "lib.Params"),
        ("def make(): ...\n", "make()", None),
        ("from lib import DEFAULTS\n", "DEFAULTS", None),
        ("", "None", None),
    ],
)
def test_params_are_typed_when_their_class_shows(preamble: str, value: str, typed: str) -> None:
    twin = twin_of(dag_with("pass", preamble, f"params={value}"))
    assert f"def params(self) -> Ref[{typed}]:" in twin if typed else "def params" not in twin


def test_a_module_named_params_does_not_clash_with_the_property() -> None:
    source = dag_with("pass", "import params\n", "params=params.Daily")
    twin = twins_of({"sales.py": source, "params.py": "class Daily: ..."})["sales_ref.py"]
    assert "from params import Daily" in twin and "def params(self) -> Ref[Daily]:" in twin


@pytest.mark.parametrize(
    "body",
    [" return 1", " (x); y", "\n # why\n @cache\n def inner(): ...", "\n return 1" + " + 1" * 900],
    ids=["same-line", "semicolon", "decorated", "deep"],
)
def test_a_body_may_begin_in_any_way(body: str) -> None:
    source = dag_with(f"@Builder.Task\ndef load(self) -> int:{body}")
    assert twin_of(source) == twin_of(task("load(self) -> int"))


def test_a_decorator_kept_in_another_module_declares_as_well() -> None:
    files: dict[str, str | bytes] = {
        "house.py": "from dagwire import Builder\ndaily = Builder.Dag(id='d')\njob = Builder.Task",
        "sales.py": "import house\n@house.daily\nclass S:\n @house.job\n def a(self) -> int: ...",
    }
    twin = twins_of(files)["sales_ref.py"]
    assert '= "d"' in twin and "def a(self) -> TaskRef[int]" in twin


@pytest.mark.parametrize(
    ("dag_file", "others", "imports", "expected"),
    [
        ("sales.py", {"common.py": COMMON}, "from common import Common", "common_ref"),
        ("p/sales.py", {"p/__init__.py": COMMON}, "from . import Common", ".__init___ref"),
        (
            "p/sales.py",
            {"p/__init__.py": "", "p/common.py": COMMON},
            "from p.common import *",
            "p.common_ref",
        ),
        (
            "p/sales.py",
            {"p/__init__.py": "from .lib.common import Common", "p/lib/common.py": COMMON},
            "from p import Common",
            "p.lib.common_ref",
        ),
        (
            "team/sales.py",
            {"team/common.py": COMMON},
            "from team.common import Common",
            "team.common_ref",
        ),
        (
            "dags/sales.py",
            {"pyproject.toml": "", "src/lib/common.py": COMMON},
            "from lib.common import Common",
            "lib.common_ref",
        ),
    ],
    ids=["flat", "in-init", "star", "re-exported", "namespace", "src-layout"],
)
def test_a_base_twin_is_imported_the_way_the_base_is(
    dag_file: str, others: dict[str, str], imports: str, expected: str
) -> None:
    twins = twins_of({dag_file: subclass(imports, "Common"), **others})
    twin = twins[dag_file.replace(".py", "_ref.py")]
    assert f"\nfrom {expected} import CommonRef, CommonRefExpand\n" in twin
    assert "class SalesRef(CommonRef):" in twin
    assert len(twins) == 2


def test_a_function_that_returns_our_decorator_declares_as_well() -> None:
    source = """
        from dagwire import Builder
        def daily(id): return Builder.Dag(id=id, schedule="@daily")
        def patient(**options): return Builder.Task(retries=9, **options)
        def logged(method): return Builder.Task(wrap(method))
        def endless(): return endless()
        @daily("sales")
        class Sales:
            @patient(pool="db")
            def a(self) -> int: ...
            @logged
            def b(self) -> int: ...
            @endless()
            def c(self) -> int: ...
    """
    twin = twin_of(source)
    assert ["def a(" in twin, "def b(" in twin, "def c(" in twin] == [True, True, False]
    assert "def dag(" in twin and "DAG_ID" not in twin


def test_a_base_with_the_same_name_as_its_subclass_is_aliased() -> None:
    base = COMMON.replace("Common", "Sales")
    twins = twins_of({"sales.py": subclass("import base", "base.Sales"), "base.py": base})
    assert "class SalesRef(SalesRef_):" in twins["sales_ref.py"]


def test_a_diamond_of_bases_keeps_a_valid_order() -> None:
    middle = (
        "from common import Common\nclass Plain(Common): ...\n"
        "class Rich(Common):\n @Builder.Task\n def more(self) -> None: ..."
    )
    twins = twins_of({"sales.py": subclass(middle, "Plain, Rich, abc.ABC"), "common.py": COMMON})
    assert "class SalesRef(RichRef):" in twins["sales_ref.py"]


def test_modules_that_import_each_other_end_the_search() -> None:
    files: dict[str, str | bytes] = {
        "sales.py": subclass("from other import A, B", "A, B"),
        "other.py": "from sales import A, Sales\nfrom other import *\nclass B(Sales): ...",
    }
    assert "class SalesRef(Twin):" in twins_of(files)["sales_ref.py"]


def test_a_wiring_on_a_base_class_gives_its_subclasses_build() -> None:
    source = subclass(
        "from dagwire import wiring\nclass Base:\n @wiring\n def flow(f, shop: str): ...", "Base"
    )
    base, _, dag = twin_of(source).partition("class SalesRefExpand")
    assert "cls._build(id, options, shop=shop)" in base and "def build" not in dag


def test_an_installed_base_class_must_ship_its_twin() -> None:
    library = "/env/site-packages"
    files = {
        "/project/sales.py": subclass("from common import Common", "Common").encode(),
        f"{library}/common.py": b"if True:" + COMMON.encode(),
    }
    [problem] = generate(["/project/sales.py"], files.get, [library]).problems
    assert "ships no twin" in problem.message
    files[f"{library}/common_ref.py"] = b""
    [twin] = generate(["/project/sales.py"], files.get, [library]).files.values()
    assert b"class SalesRef(CommonRef):" in (twin or b"")


def test_user_code_is_never_imported(project: Project) -> None:
    project.write("common.py", "open('ran', 'w')\nif True:" + COMMON)
    project.write("sales.py", subclass("from common import Common\nopen('ran', 'w')", "Common"))
    assert project.gen().exit_code == 0
    assert not (project.root / "ran").exists() and "common" not in sys.modules


def test_a_file_name_stays_text_in_its_twin() -> None:
    twin = twins_of({"ventes_été.py": SALES})["ventes_été_ref.py"]
    assert "from ventes_été import Order" in ast.unparse(ast.parse(twin))


def test_a_wiring_parameter_may_name_a_twin_that_comes_by_star_import(project: Project) -> None:
    flow = "@wiring\ndef flow(f: SalesRef, other: SalesRef | None = None) -> None: ..."
    project.write("sales.py", dag_with(flow, "from sales_ref import *\n"))
    assert project.gen().exit_code == project.gen("--check").exit_code == 0
