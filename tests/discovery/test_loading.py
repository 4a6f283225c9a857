"""Which files are imported, how, and what bad input does."""

import os
from pathlib import Path

import pytest

from tests.commands.workspace import Workspace

GOOD = """
@Builder.Dag(id="demo")
class Demo:
    @Builder.Task
    def one(self) -> int: return 1
    @wiring
    def flow(f: DemoRef) -> None:
        f.one()
"""
OBJECTS = """
from dagwire import DagDef, TaskDef
def work() -> int: return 1
dag = DagDef("objects").add_task(TaskDef("work", work))
"""
COMMANDS = ["check", "run", "serialize", "graph"]


def syntax_error(cli: Workspace) -> str:
    cli.dag(GOOD).write_text("from dagwire import Builder\n\ndef broken(:\n")
    return "demo.py:3:12: error: syntax error"


def unknown_option(cli: Workspace) -> str:
    cli.dag(GOOD.replace("Task\n", "Task(retrys=1)\n"), twin=False)
    return "demo.py:10:"


def import_that_raises(cli: Workspace) -> str:
    cli.write("settings.py", "import os\nKEY = os.environ['NO_SUCH_SETTING']\n")
    cli.dag("import settings\n" + GOOD)
    cli.dag("import settings\n" + GOOD.replace('"demo"', '"other"'), "other.py")
    return "settings.py:2:7: error: importing demo.py raised KeyError"


def import_that_exits(cli: Workspace) -> str:
    cli.dag("sys.exit(0)\n" + GOOD)
    return "demo.py:7:1: error: importing demo.py raised SystemExit"


def missing_library(cli: Workspace) -> str:
    cli.dag("import not_installed\n" + GOOD)
    return "demo.py:7:1: error: importing demo.py raised ModuleNotFoundError"


def syntax_error_in_a_helper(cli: Workspace) -> str:
    cli.dag("import helper\n" + GOOD)
    cli.write("helper.py", "x = 1\nif x\n")
    return "helper.py:2:5: error: syntax error"


def no_dags(cli: Workspace) -> str:
    cli.write("objects.py", "from dagwire import DagDef\ndef make(): return DagDef('a')")
    return "error: no Dags found in this folder"


def hand_written_twin(cli: Workspace) -> str:
    cli.write("demo_ref.py", "PRECIOUS = 1\n")
    cli.dag(GOOD, twin=False)
    return "demo_ref.py:1:1: error: this hand-written file"


def name_of_a_loaded_module(cli: Workspace) -> str:
    cli.dag(GOOD, "typing.py")
    return "typing.py:1:1: error: the module name 'typing' is taken"


def not_utf8(cli: Workspace) -> str:
    path = cli.dag(GOOD)
    path.write_bytes(path.read_bytes() + b"NAME = '\xe9'\n")
    return "demo.py:"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "spoil",
    [
        *(syntax_error, unknown_option, import_that_raises, import_that_exits, missing_library),
        *(syntax_error_in_a_helper, no_dags, hand_written_twin, name_of_a_loaded_module, not_utf8),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(cli: Workspace, spoil, command) -> None:
    start = spoil(cli)
    before = cli.files()
    errors = cli(command).errors
    assert [error[: len(start)] for error in errors] == [start], errors
    assert cli.files() == before


def test_run_writes_no_twin_for_a_module_that_cannot_be_imported(cli: Workspace) -> None:
    cli.dag("import not_installed\n" + GOOD, twin=False)
    assert len(cli("run").errors) == 1
    assert not Path("demo_ref.py").exists()


@pytest.mark.parametrize("twin", ["missing", "stale"])
def test_check_reports_an_outdated_twin_and_the_mistakes_behind_it(cli: Workspace, twin) -> None:
    cli.dag(GOOD, twin=twin == "stale")
    cli.dag(GOOD.replace("one(self)", "one(self, n: int)").replace("one()", 'one("")'), twin=False)
    before = cli.files()
    outdated, mistake = cli("check").errors
    assert twin in outdated
    assert "one() needs int for 'n'" in mistake
    assert cli.files() == before


def test_what_the_generator_and_the_build_both_find_is_shown_once(cli: Workspace) -> None:
    cli.dag(GOOD)
    spoilt = GOOD.replace("(self) -> int", "(self, *rest)").replace('id="demo"', "tags=3, tgs=[]")
    cli.dag(spoilt, twin=False)
    assert [error.split(":")[1] for error in cli("check").errors] == ["8", "8", "11", "11"]


def test_run_refreshes_twins(cli: Workspace) -> None:
    cli.dag(GOOD)
    cli.dag(GOOD.replace("one(", "uno("), twin=False)
    output = cli("run", "--json")
    assert output.values == {"uno": 1}
    assert "refreshed demo_ref.py" in output.err
    assert cli("gen", "--check").status == 0


def test_problems_of_several_files_come_together(cli: Workspace) -> None:
    cli.dag("1 / 0\n" + GOOD, "a.py")
    cli.dag(GOOD.replace('id="demo"', 'schedule="0 25 * * *"'), "b.py")
    cli.write("c.py", "import dagwire\n(\n")
    assert [error[:4] for error in cli("check").errors] == ["a.py", "b.py", "c.py"]


def test_only_files_that_can_hold_dags_are_imported(cli: Workspace) -> None:
    cli.dag(GOOD, "ab_test.py")
    trap = "open(__file__ + '.imported', 'w')\n"
    bundled = f"{trap}from dagwire import Bundle\nbundle = Bundle()\n"
    cli.write("script.py", trap)
    cli.write("broken_script.py", "print 'Bundle'")
    cli.write("assets.py", f"{trap}from webassets import Bundle\njs = Bundle('a.js')\n")
    cli.write("notes.py", f"{trap}'''\n@Builder.Dag\nclass A: ...\nb = Bundle()\n'''\n")
    cli.write("serve.py", f"{trap}import dagwire\nif __name__ == '__main__': b = dagwire.Bundle()")
    cli.write("test_demo.py", f"{bundled}def test_it(): ...\n")
    for name in ("conftest.py", "tests/fixtures.py", ".venv/lib.py", "build/lib/copy.py"):
        cli.write(name, bundled)
    assert cli("check") == (0, "ok: 1 Dag, 1 task\n", "")
    assert list(Path().rglob("*.imported")) == []


@pytest.mark.parametrize(
    "holder",
    [
        "from dagwire import Bundle as B\nfrom objects import dag\nb: B = B(dag)",
        "import dagwire as dw, objects\nif True:\n    b = dw.Bundle().register(objects.dag)",
        "from factory import make as build\nb = build()",
        "import factory\nb = factory.make()",
    ],
)
def test_a_module_level_bundle_is_found(cli: Workspace, holder: str) -> None:
    cli.write("objects.py", OBJECTS)
    cli.write(
        "factory.py", "import dagwire, objects\ndef make(): return dagwire.Bundle(objects.dag)"
    )
    cli.write("holder.py", holder)
    assert cli("run", "--json").values == {"work": 1}


MAKER = """
from dagwire import Bundle, DagDef, TaskDef
def work() -> int: return 1
def dag(id): return DagDef(id).add_task(TaskDef("work", work))
class Factory:
    @staticmethod
    def bundle(id): return Bundle(dag(id))
"""


def test_dags_are_found_however_they_are_made_and_kept(cli: Workspace, tmp_path_factory) -> None:
    holders = {
        "nested": "def f(): return Bundle(dag('nested'))\ndef g(): return f()\nb = g()",
        "method": "b = Factory.bundle('method')",
        "looped": "for id in ('first', 'last'):\n    b = Bundle(dag(id))",
        "listed": "all = [Bundle(dag(id)) for id in ['listed']]",
        "keyed": "all = {'a': [dag('keyed')]}",
        "added": "all = []\nall.append(dag('added'))",
        "member": "class Team:\n    nightly = dag('member')",
        "hooked": "def f():\n    import airflow.sdk\nd = dag('hooked')",
        "imported": "if __name__ == '__main__':\n    pass\nelse:\n    d = dag('imported')",
        "airflows": "from dagwire.airflow import to_dag\nd = to_dag(dag('airflows'))\n1 / 0",
        "script": "from dagwire import testing\nd = dag('script')\ntesting.run(d)\n1 / 0",
    }
    cli.write("maker.py", MAKER)
    for name, text in holders.items():
        cli.write(f"{name}.py", f"from maker import Bundle, Factory, dag\n{text}")
    outside = tmp_path_factory.mktemp("shared")
    (outside / "linked.py").write_text(MAKER + "b = dag('linked')")
    Path("shared").symlink_to(outside)
    Path("again").symlink_to(outside)
    (outside / "back").symlink_to(cli.folder)
    found = " ".join(each["dag"]["dag_id"] for each in cli("serialize").json)
    assert found == "added first hooked imported keyed last linked listed member method nested"


def test_check_imports_to_dag_files_or_says_that_it_cannot(cli: Workspace, monkeypatch) -> None:
    cli.dag(GOOD)
    entry = "from dagwire.airflow import to_dag\nfrom demo import {}\ndag = to_dag(Demo)"
    cli.write("entry.py", entry.format("Demo"))
    checked = cli("check")
    assert checked.out == "ok: 1 Dag, 1 task, 1 to_dag file\n", checked.err
    cli.write("entry.py", entry.format("Dmeo"))
    assert cli("check").errors[0].startswith("entry.py:2:1: error: importing entry.py raised")
    monkeypatch.setattr("dagwire_codegen.dag_files.loader.find_spec", lambda name: None)
    assert "entry.py was not checked, as Airflow is not installed" in cli("check").err


def test_a_dag_with_a_shared_decorator_and_a_base_from_the_project_is_found(cli: Workspace) -> None:
    cli.write("pyproject.toml", "")
    cli.write(
        "src/house.py",
        """
        from dagwire import Builder
        nightly = Builder.Dag(schedule="@daily")
        class Base:
            @Builder.Task
            def work(self) -> int: return 1
        """,
    )
    cli.write(
        "dags/demo.py",
        """
        from dagwire import wiring
        from house import Base, nightly
        @nightly
        class Demo(Base):
            @wiring
            def flow(f) -> None: f.work()
        """,
    )
    assert cli("run", "dags", "--json").values == {"work": 1}


def test_a_class_that_a_bundle_also_holds_counts_once(cli: Workspace) -> None:
    cli.dag(GOOD)
    cli.write("main.py", "from dagwire import Bundle\nfrom demo import Demo\nb = Bundle(Demo)")
    cli.write("sub/more.py", "from dagwire import Bundle\nfrom demo import Demo\nb = Bundle(Demo)")
    assert cli("check").out == "ok: 1 Dag, 1 task\n"


def test_same_named_modules_in_different_folders_are_kept_apart(cli: Workspace) -> None:
    cli.write("shared.py", "SUFFIX = '!'")
    cli.write("helpers.py", "NAME = 'top'")
    for team in ("north", "south"):
        cli.write(f"{team}/helpers.py", f"NAME = {team!r}")
        cli.write(f"{team}/late.py", f"NAME = {team!r}")
        cli.dag(
            f"""
            import helpers, shared
            @dataclass
            class Row:
                {team}: "Name"
            Name = str
            @Builder.Dag(id=helpers.NAME)
            class Demo:
                @Builder.Task
                def who(self) -> Row:
                    import late
                    return Row(late.NAME + shared.SUFFIX)
                @wiring
                def flow(f: DemoRef) -> None:
                    f.who()
            """,
            f"{team}/dag.py",
        )
    for team in ("north", "south"):
        assert cli("run", "--dag", team, "--json").values == {"who": {team: f"{team}!"}}


def test_one_id_in_two_folders_is_a_duplicate(cli: Workspace) -> None:
    cli.dag(GOOD, "a/demo.py")
    cli.dag(GOOD, "b/demo.py")
    output = cli("check")
    assert output.errors == ["b/demo.py:8:2: error: duplicate Dag id 'demo'"]
    assert "a/demo.py:8" in output.err


@pytest.mark.parametrize("path", [".", "src", "src/shop", "src/shop/dags/demo.py"])
@pytest.mark.parametrize("twin", [True, False])
def test_a_package_loads_from_any_path_into_it(cli: Workspace, path: str, twin: bool) -> None:
    for name in ("__init__", "dags/__init__", "rates"):
        cli.write(f"src/shop/{name}.py", "RATE = 7\n")
    source = cli.dag("from shop.rates import RATE\n" + GOOD, "src/shop/dags/demo.py", twin=False)
    text = source.read_text().replace("from demo_ref", "from .demo_ref")
    source.write_text(text.replace("return 1", "return RATE"))
    if twin:
        cli("gen")
    assert cli("run", path, "--json").values == {"one": 7}


def test_an_edit_in_the_same_second_is_seen(cli: Workspace) -> None:
    import py_compile

    cli.dag("import helper\n" + GOOD.replace("return 1", "return helper.N"))
    helper = cli.write("helper.py", "N = 1\n")
    py_compile.compile(str(helper), invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    stat = helper.stat()
    helper.write_text("N = 2\n")
    os.utime(helper, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert cli("run", "--json").values == {"one": 2}


def test_a_file_with_a_bom_crlf_and_a_coding_line_loads(cli: Workspace) -> None:
    path = cli.dag(GOOD)
    path.write_bytes(b"\xef\xbb\xbf# coding: utf-8\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("check").status == 0


def test_handlers_alone_pass_check_and_define_no_dag(cli: Workspace) -> None:
    cli.dag(GOOD.partition("    @wiring")[0])
    assert cli("check").out == "ok: 1 stub handler\n"
    assert cli("serialize").json == []
    assert "only its stubs' handlers" in cli("run").errors[0]


@pytest.mark.parametrize("command", [["serialize"], ["run", "--json"]])
def test_json_is_alone_on_stdout_whatever_user_code_prints(cli: Workspace, command) -> None:
    noisy = """
    import atexit, ctypes, threading
    def shout():
        print("noise")
        os.write(1, b"noise\\n")
        sys.__stdout__.write("noise\\n")
        subprocess.run(["echo", "noise"])
        ctypes.CDLL(None).puts(b"noise")
        return 1
    shout()
    atexit.register(shout)
    threading.Thread(target=lambda: (threading.main_thread().join(), shout())).start()
    """
    cli.dag(noisy.replace("\n    ", "\n") + GOOD.replace("return 1", "return shout()"))
    output = cli.spawn(*command)
    assert output.json
    assert output.err.count("noise") == (20 if "run" in command else 15)
