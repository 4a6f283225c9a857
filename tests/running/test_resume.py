"""`dagwire run --resume` and `--only`."""

import os
import stat
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.commands.workspace import Output, Workspace

SALES = """
import helpers
RATE = 2

@dataclass
class Settings:
    region: str = "uk"

@dataclass
class Row:
    amount: float
    def doubled(self) -> float:
        return self.amount * 2

@Builder.Dag(params=Settings)
class Demo:
    UNIT = "kg"
    def label(self, value):
        return f"{value} {self.UNIT}"
    @Builder.Task
    def extract(self, settings: Settings, client: Client) -> list[Row]:
        report = client.get_connection("db", None)
        assert settings or report.total
        return [Row(helpers.first()), Row(len(settings.region))]
    @Builder.Task
    def total(self, rows: list[Row], bonus: int) -> float:
        return sum(row.doubled() for row in rows) * RATE + bonus
    @Builder.Task
    def report(self, total: float) -> str:
        if os.path.exists("broken"):
            raise ValueError("broken")
        return self.label(total)
    @Builder.Task
    def aside(self) -> str:
        import late
        return late.WORD + os.environ.get("SUFFIX", "")
    @wiring
    def flow(f: DemoRef) -> None:
        f.report(f.total(f.extract(f.params), variable("bonus", int, default=0)))
        f.aside()
"""
CHAIN = {"extract", "total", "report"}


def ran(output: Output) -> set[str]:
    tasks = output.json["tasks"]
    idle = ("skipped", "upstream_failed")
    return {
        id for id, each in tasks.items() if not each.get("reused") and each["state"] not in idle
    }


def edit(name: str, old: str, new: str) -> None:
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def calls() -> list[str]:
    """What the tasks have noted since the last look."""
    noted = Path("calls").read_text().split()
    Path("calls").write_text("")
    return noted


def dag(cli: Workspace, text: str) -> None:
    note = """
def note(word):
    with open("calls", "a") as file:
        print(word, file=file)
    if os.path.exists(f"fail-{word}"):
        raise ValueError(word)
"""
    cli.dag(note + text)


@pytest.fixture
def sales(cli: Workspace) -> Workspace:
    cli.write("helpers.py", "def first():\n    return 1.0\ndef unused():\n    return 5\n")
    cli.write("late.py", "from later import WORD\n")
    cli.write("later.py", "WORD = 'a'\n")
    cli.dag(SALES)
    return cli


def test_a_failed_run_goes_on_where_it_stopped(sales):
    Path("broken").touch()
    assert sales("run").status == 1
    Path("broken").unlink()
    resumed = sales("run", "--resume", "--json")
    assert (resumed.status, ran(resumed)) == (0, {"report"})
    assert resumed.json["tasks"]["total"] == {"state": "success", "value": 12.0, "reused": True}
    assert sales("run", "--resume").out.count("reused") == 4
    assert ran(sales("run", "--json")) == {*CHAIN, "aside"}


def test_an_edit_runs_the_tasks_that_use_it_and_those_after_them(sales):
    sales("run")
    for name, old, new, expected in [
        ("demo.py", "RATE = 2", "# A comment.\n\nRATE = 2", set()),
        ("demo.py", "RATE = 2", "RATE = 3", {"total", "report"}),
        ("demo.py", '"kg"', '"t"', {"report"}),
        ("demo.py", "{value} ", "{value}: ", {"report"}),
        ("demo.py", "amount * 2", "amount * 4", CHAIN),
        ("demo.py", "default=0", "default=1", {"total", "report"}),
        ("demo.py", "self) -> str", "self) -> str | None", {"aside"}),
        ("demo.py", "+ bonus", "- bonus", {"total", "report"}),
        ("demo.py", "self.label(total)", "(lambda dag: dag.label(total))(self)", {"report"}),
        ("demo.py", '"t"', '"g"', {"report"}),
        ("helpers.py", "return 5", "return 6", set()),
        ("helpers.py", "1.0", "2.0", CHAIN),
        ("later.py", "'a'", "'b'", {"aside"}),
    ]:
        edit(name, old, new)
        assert ran(sales("run", "--resume", "--json")) == expected, new


@pytest.mark.parametrize(
    ("constant", "use"),
    [
        ("re.compile('x' * 300 + '|old')", "bool(VALUE.fullmatch('new'))"),
        ("jinja2.Template('old {{ n }}')", "VALUE.render(n=1)"),
        ("{'old': 1}.keys()", "list(VALUE)"),
        ("[threading.Lock(), 'old']", "VALUE[1]"),
    ],
)
def test_a_constant_that_a_library_made_counts_by_what_it_holds(cli, constant, use):
    cli.dag(f"""
        import jinja2, re, threading
        VALUE = {constant}

        @Builder.Dag
        class Demo:
            @Builder.Task
            def work(self) -> Any:
                return {use}
            @wiring
            def flow(f: DemoRef) -> None:
                f.work()
    """)
    before = cli("run", "--json").values
    assert ran(cli("run", "--resume", "--json")) == set()
    edit("demo.py", "old", "new")
    assert cli("run", "--resume", "--json").values != before


def test_other_params_dates_and_surroundings_are_never_reused(sales, monkeypatch):
    sales("run")
    given = []
    for more, expected in [
        (["--var", "bonus=1"], {"total", "report"}),
        (["--var", "unread=1"], set()),
        (["--conn", "db=postgres://me:hunter22@db/x"], CHAIN),
        (["--param", "region=uk"], set()),
        (["--param", "region=de"], {*CHAIN, "aside"}),
        (["--logical-date", "2026-03-01"], {*CHAIN, "aside"}),
        (["--mock", "total=1"], {"total", "report"}),
        ([], {"total"}),
        (["--mock", "total=2"], {"total", "report"}),
    ]:
        given += more
        assert ran(sales("run", "--resume", "--json", *given)) == expected, more
    monkeypatch.setenv("SUFFIX", "!")
    assert ran(sales("run", "--resume", "--json", *given[:-4])) == {"total", "report", "aside"}


def test_the_environment_counts_however_a_task_reads_it(cli, monkeypatch):
    source = """
import os

@Builder.Dag
class Demo:
    @Builder.Task
    def expanded(self) -> str:
        return os.path.expandvars("$shop_region/orders")
    @Builder.Task
    def by_prefix(self) -> list[str]:
        return [os.environ[name] for name in os.environ if name.startswith("shop_")]
    @Builder.Task
    def aside(self) -> None: ...
    @wiring
    def flow(f: DemoRef) -> None:
        f.expanded(), f.by_prefix(), f.aside()
"""
    cli.dag(source)
    cli("run")
    for name, value, expected in [
        ("shop_region", "uk", {"expanded", "by_prefix"}),
        ("shop_region", "de", {"expanded", "by_prefix"}),
        ("shop_size", "1", {"by_prefix"}),
        ("OLDPWD", "elsewhere", set()),
    ]:
        monkeypatch.setenv(name, value)
        assert ran(cli("run", "--resume", "--json")) == expected, name


def test_an_upgraded_library_outdates_everything_and_a_new_one_nothing(
    sales, monkeypatch, tmp_path
):
    installed = tmp_path / "site-packages" / "rates-1.0.dist-info"
    installed.mkdir(parents=True)
    monkeypatch.syspath_prepend(installed.parent)
    everything = ran(sales("run", "--json"))
    installed.with_name("other-1.0.dist-info").mkdir()
    assert ran(sales("run", "--resume", "--json")) == set()
    installed.rename(installed.with_name("rates-2.0.dist-info"))
    assert ran(sales("run", "--only", "total", "--json")) == {"total"}
    resumed = sales("run", "--resume", "--json")
    assert ran(resumed) == everything
    assert "rates-1.0, which is no longer installed" in resumed.err


def test_only_runs_one_task_and_outdates_those_after_it(sales):
    assert "kept no result" in sales("run", "--only", "total").errors[0]
    sales("run", "--var", "bonus=1")
    edit("helpers.py", "1.0", "2.0")
    alone = sales("run", "--only", "total", "--json")
    assert (ran(alone), alone.values["total"]) == ({"total"}, 12.0)
    assert "edited since: extract" in alone.err
    assert "other params" in sales("run", "--only", "total", "--param", "region=de").errors[0]
    assert "another Variable 'bonus'" in sales("run", "--only", "report", "--var", "bonus=2").err
    assert "has no task 'totl'" in sales("run", "--only", "totl").errors[0]
    assert ran(sales("run", "--only", "extract", "--json")) == {"extract"}
    assert "inputs have changed" in sales("run", "--only", "report").errors[0]
    assert ran(sales("run", "--resume", "--json")) == {"total", "report"}
    assert (
        sales("run", "--only", "report", "--mock", "total=7", "--json").values["report"] == "7.0 kg"
    )


def test_items_and_passes_are_reused_one_by_one(cli):
    dag(
        cli,
        """
@Builder.Dag
class Demo:
    @Builder.Task
    def numbers(self) -> list[int]:
        return [1, 2, 3]
    @Builder.Task
    def first(self, n: int) -> int:
        note(f"first{n}")
        return n
    @Builder.Task
    def second(self, n: int) -> int:
        note(f"second{n}")
        return n * 10
    @Builder.Task
    def add(self, ns: list[int]) -> int:
        return sum(ns)
    @Builder.Task
    def step(self, n: int) -> int:
        note(f"step{n}")
        return n + 1
    @wiring
    def flow(f: DemoRef) -> None:
        items = f.group("items", fused=True)
        tens = for_each(items, f.numbers(), lambda g, n: g.second(g.first(n)))
        repeat(f.group("count"), f.add(tens), lambda g, n: g.step(n), max_iterations=3)
""",
    )
    Path("fail-first2").touch()
    cli("run")
    calls()
    Path("fail-first2").rename("fail-step61")
    assert "(2 reused)" in cli("run", "--resume").out
    assert calls() == ["first2", "second2", "step60", "step61"]
    Path("fail-step61").unlink()
    assert cli("run", "--only", "count.step").status == 0
    assert calls() == ["step61"]
    assert cli("run", "--resume", "--json").values["count.step"] == 63
    assert calls() == ["step62"]


def test_a_setup_that_was_torn_down_runs_again_only_if_it_is_needed(cli):
    tasks = "".join(
        f"    @Builder.Task\n    def {name}(self) -> None:\n        note({name!r})\n"
        for name in ("up", "fill", "use", "down", "tell")
    )
    wiring = """
    @wiring
    def flow(f: DemoRef) -> None:
        up = f.setup.up()
        use = f.after(f.after(up).fill()).use()
        f.teardown.after(up, use).down()
        f.after(use).tell()
"""
    dag(cli, f"@Builder.Dag\nclass Demo:\n{tasks}{wiring}")
    Path("fail-use").touch()
    cli("run")
    calls()
    assert "torn down" in cli("run", "--only", "use").errors[0]
    Path("fail-use").rename("fail-tell")
    cli("run", "--resume")
    assert calls() == ["up", "fill", "use", "down", "tell"]
    Path("fail-tell").unlink()
    assert cli("run", "--resume").status == 0
    assert calls() == ["tell"]
    assert cli("run", "--only", "fill").status == 0
    assert calls() == ["up", "fill", "down"]


def test_all_that_a_task_left_behind_comes_back_exactly(cli):
    dag(
        cli,
        """
ORDERS = Asset("orders")
@Builder.Dag
class Demo:
    @Builder.Task(outlets=[ORDERS])
    def send(self, client: Client, ctx: Context) -> dict[str, Any]:
        client.set_xcom("extra", {"bb": 1, "a": 2})
        client.set_variable("mark", "7")
        client.asset_state(ORDERS).set("at", client.asset_state(ORDERS).get("at", default=0) + 1)
        ctx.emit(ORDERS, {"rows": 3})
        return {"zz": 6.02e23, "a": (2**63, "\\0", -0.0), "id": ctx.run_id}
    @Builder.Task
    def no(self) -> bool:
        return False
    @Builder.Task
    def never(self) -> None: ...
    @Builder.Task
    def show(self, sent: dict[str, Any], client: Client, ctx: Context) -> str:
        extras = [event.extra for event in client.asset_events(ORDERS)]
        left = client.get_xcom("extra", task_id="send"), client.get_variable("mark")
        return repr([sent, left, client.asset_state(ORDERS).get("at"), extras, ctx.run_id])
    @wiring
    def flow(f: DemoRef) -> None:
        f.show(f.send())
        f.when(f.no()).never()
""",
    )
    first = cli("run", "--json")
    assert first.status == 0, first.err
    resumed = cli("run", "--resume", "--json")
    assert (ran(resumed), resumed.values) == ({"show"}, first.values)
    assert resumed.json["tasks"]["never"]["state"] == "skipped"


def test_the_folder_is_private_holds_no_secret_and_does_not_grow(cli):
    dag(
        cli,
        """
@Builder.Dag
class Demo:
    @Builder.Task
    def leak(self, client: Client) -> str:
        return f"x{client.get_connection('db').password}"
    @Builder.Task
    def write(self, token: str) -> File:
        with open("data.txt", "w") as file:
            file.write("rows")
        return File("data.txt")
    @Builder.Task
    def read(self, file: File) -> str:
        note("read")
        return open(file).read()
    @wiring
    def flow(f: DemoRef) -> None:
        f.leak()
        f.read(f.write(variable("api_token")))
""",
    )
    given = ["--json", "--conn", "db=postgres://me:hunter22@db/x", "--var", "api_token=tok-12345"]
    sizes = set()
    for option in ([], [], ["--resume"], ["--only", "read"], ["--only", "write"], ["--resume"]):
        assert cli("run", *given, *option).status == 0
        kept = {path: data for path, data in cli.files().items() if ".dagwire" in path.parts}
        sizes.add((len(kept), sum(map(len, kept.values()))))
        assert not any(b"hunter22" in data or b"tok-12345" in data for data in kept.values())
    assert len(sizes) == 1
    assert stat.S_IMODE(os.stat(".dagwire").st_mode) == 0o700
    assert Path(".dagwire/.gitignore").read_text() == "*\n"
    next(Path(".dagwire").rglob("*data.txt")).unlink()
    assert ran(cli("run", "--resume", *given)) == {"leak", "write", "read"}


def test_a_damaged_or_unwritable_folder_never_breaks_a_run(sales):
    expected = sales("run", "--json").values
    (results,) = Path(".dagwire").rglob("results")
    whole = results.read_bytes()
    for damaged in (whole[:-9], whole.replace(b"12.0", b"13.0"), b"\0\xff" * 50, b""):
        results.write_bytes(damaged)
        resumed = sales("run", "--resume", "--json")
        assert (resumed.values, bool(ran(resumed))) == (expected, True)
    Path(".dagwire").rename(".old")
    Path(".dagwire").touch()
    resumed = sales("run", "--resume", "--json")
    assert (resumed.values, "results are not kept" in resumed.err) == (expected, True)


def test_a_killed_run_is_resumed_by_another_process(cli):
    dag(
        cli,
        """
import enum, functools, pydantic, re, threading
class Kind(enum.Enum):
    A = "a"
class Row(pydantic.BaseModel):
    kind: Kind = Kind.A
NAMES, LOCK, WORD, LOG = {"x", "y", "z"}, threading.Lock(), re.compile("x"), logging.getLogger("a")
@functools.cache
def known(name):
    with LOCK:
        LOG.info(name)
        return name in NAMES and WORD.match(name)
@Builder.Dag
class Demo:
    @Builder.Task
    def one(self) -> Row:
        note("one")
        known("x")
        return Row()
    @Builder.Task
    def two(self, row: Row) -> None:
        note("two")
        if os.path.exists("kill"):
            os._exit(9)
    @wiring
    def flow(f: DemoRef) -> None:
        f.two(f.one())
""",
    )
    Path("kill").touch()
    assert cli.spawn("run", PYTHONHASHSEED="1").status == 9
    Path("kill").unlink()
    assert cli.spawn("run", "--resume", PYTHONHASHSEED="2").status == 0
    assert calls() == ["one", "two", "two"]


@pytest.mark.parametrize(
    "options",
    [
        "--only a --task a",
        "--only a --resume",
        "--replay r --airflow http://127.0.0.1",
        "--only a --replay r",
        "--only a --airflow http://127.0.0.1",
        "--only a --replay r --airflow http://127.0.0.1 --param a=1",
    ],
)
def test_options_that_do_not_go_together_are_refused(cli, options):
    assert cli("run", *options.split()).status == 2


@pytest.mark.wide
def test_an_operator_runs_again_only_if_its_template_changed(cli):
    cli.write("say.sh", "echo say >> calls; echo 1")
    cli.dag(
        """
from airflow.providers.standard.operators.bash import BashOperator
@Builder.Dag
class Demo:
    @Builder.Task
    def folder(self) -> str:
        return os.getcwd()
    @Builder.Task
    def show(self, word: str) -> str:
        return word
    @wiring
    def flow(f: DemoRef) -> None:
        def say(cwd):
            return BashOperator(task_id="say", bash_command="say.sh", cwd=cwd)
        f.show(f.operator(say, f.folder(), returns=str))
"""
    )
    assert cli.spawn("run", "--operators").status == 0
    edit("demo.py", "return word", "return word + '!'")
    resumed = cli.spawn("run", "--operators", "--resume", "--json")
    assert (ran(resumed), resumed.values["show"]) == ({"show"}, "1!")
    assert ran(cli("run", "--only", "show", "--json")) == {"show"}
    edit("say.sh", "echo 1", "echo 2")
    assert cli.spawn("run", "--operators", "--resume", "--json").values["show"] == "2!"


def test_replay_does_not_follow_a_redirect_or_show_the_token(sales, monkeypatch):
    asked = []

    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirecting) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for token, url, message in [
            ("hunter22\nx", f"http://{address}", "needs a token"),
            ("hunter22", f"http://me:hunter22@{address}", "no login"),
            ("hunter22", f"http://{address}", "redirect"),
        ]:
            monkeypatch.setenv("AIRFLOW_CLI_TOKEN", token)
            refused = sales("run", "--only", "total", "--replay", "a+b", "--airflow", url)
            assert (message in refused.errors[0], "hunter22" in refused.err) == (True, False)
        server.shutdown()
    assert asked == ["/api/v2/dags/Demo/dagRuns/a%2Bb"]


@pytest.mark.parametrize("folders", [("north", "south"), (".",)])
def test_each_dag_keeps_its_own_results_beside_pyproject(cli, folders):
    cli.write("pyproject.toml", "")
    source = """
@Builder.Dag
class Demo:
    @Builder.Task
    def work(self) -> None: ...
    @wiring
    def flow(f: DemoRef) -> None:
        f.work()
"""
    for folder in folders:
        cli.dag(source, f"{folder}/demo.py")
        assert ran(cli("run", folder, "--resume", "--json")) == {"work"}
    assert ran(cli("run", f"{folders[0]}/demo.py", "--resume", "--json")) == set()
    assert [path.parent for path in Path().rglob(".dagwire")] == [Path()]
