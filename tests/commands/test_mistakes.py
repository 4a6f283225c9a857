"""Mistakes that `dagwire check` finds with no type checker, each at its real position.

In a case, «...» marks the text that the carets must be under.
"""

import re
import sys
from pathlib import Path

import pytest

from tests.commands.workspace import Workspace

TEMPLATE = """
{before}
class Base:
    @Builder.Task
    def name(self) -> str: ...
    @Builder.Task
    def count(self) -> int: ...
    @Builder.Task
    def names(self) -> list[str]: ...
    @Builder.Task
    def load(self, total: float) -> None: ...
    @Builder.Task
    def take(self, anything: Any) -> None: ...
    @Builder.Task
    def since(self, day: date) -> None: ...

@Builder.Dag({options})
class Demo(Base):
    {members}
    @wiring
    def flow(f: DemoRef) -> None:
        {wiring}
"""
FIXED = '"2026-01-01T00:00:00+00:00"'


def write(cli: Workspace, wiring="f.name()", options="", members="", before="") -> list[tuple]:
    """Write the Dag and its twin. Gives (line, column, width) of each marked piece."""
    text = TEMPLATE.format(wiring=wiring, options=options, members=members, before=before)
    path = cli.dag(text, twin=False)
    lines, marks = [], []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        while mark := re.search("«(.*?)»", line):
            marks.append((number, mark.start() + 1, len(mark[1])))
            line = line.replace(mark[0], mark[1], 1)
        lines.append(line)
    path.write_text("\n".join(lines) + "\n")
    cli("gen")  # It refuses some of these itself.
    return marks


def found(cli: Workspace) -> tuple[list[tuple], str]:
    output = cli("check")
    places = [re.match(r"demo\.py:(\d+):(\d+): error: ", line) for line in output.errors]
    carets = re.findall(r"^ +\| ( *)(\^+)$", output.err, re.M)
    assert [int(place[2]) for place in places] == [len(gap) + 1 for gap, _ in carets]
    marks = zip(places, carets, strict=True)
    return [(int(place[1]), int(place[2]), len(under)) for place, (_, under) in marks], output.err


@pytest.mark.parametrize(
    ("wiring", "words"),
    [
        ("f.load(«f.name()»)", ["load()", "'total'", "float", "name()", "str"]),
        ("f.load(total=«f.name()»)", ["load()", "name()"]),
        ('é = "ü"; f.load(«é»)', ["load()", "float"]),
        ("«f.count() == 3»", ["run time"]),
        # From 3.12 on, Python knows the place of each field in an f-string.
        (
            'f.take(f"«{f.count()}»")'
            if sys.version_info >= (3, 12)
            else 'f.take(«f"{f.count()}"»)',
            ["run time"],
        ),
        ("f.load(«f.count»)", ["not called"]),
        ("f.name()\n        «f.name()»", ["name", "note:", "demo.py:", "override"]),
        ('«f.group("g" * 200).override(id="t" * 60).name()»', ["250"]),
        ('«f.override(id="a b").name()»', ["'a b'"]),
        ('f.override(trigger_rule="all_done").load(«f.count()»)', ["float | None", "all_done"]),
        ("f.take(«lambda: 1»)", ["'anything'", "function"]),
        ("f.take(«sys.__stdin__»)", ["'anything'", "TextIOWrapper"]),
        ("f.take(«[f.name()]»)", ["gather"]),
        ('f.override(retry_delay=«"5m"»).name()', ["retry_delay", "PT5M"]),
        ("f.override(retry_delay=«timedelta(-1)»).name()", ["retry_delay", "positive"]),
        ("f.override(retrys=«1»).name()", ["retrys", "did you mean 'retries'"]),
        ("f.since(«date.today()»)", ["'day'", "clock", "logical_date"]),
        ("«1 / 0»", ["ZeroDivisionError"]),
    ],
)
def test_a_wiring_mistake_is_marked(cli: Workspace, wiring: str, words: list[str]) -> None:
    marks = write(cli, wiring)
    places, text = found(cli)
    assert places == marks, text
    assert [word for word in words if word not in text] == [], text


@pytest.mark.parametrize("misuse", ["if f.count(): pass", "for name in f.names(): pass"])
def test_control_flow_on_a_result_is_refused_at_its_line(cli: Workspace, misuse: str) -> None:
    ((line, _, _),) = write(cli, f"«{misuse}»")
    places, text = found(cli)
    assert [place[0] for place in places] == [line]
    assert "run time" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("start_date=«datetime(2026, 1, 1)»", ["start_date", "UTC"]),
        ('start_date=«"2026-01-01"»', ["start_date", "T00:00"]),
        ('schedule=«"0 25 * * *"»', ["schedule", "30 2 * * *"]),
        ('schedule=«"0 0 31 2 *"»', ["schedule", "never"]),
        ('schedule=«"@dayly"»', ["did you mean '@daily'"]),
        ('schedule=«"every day"»', ["schedule"]),
        ('schedule=«Intervals("61 * * * *")»', ["schedule"]),
        ('schedule="@daily", catchup=«True»', ["catchup", "start_date"]),
        ("dagrun_timeout=«timedelta(minutes=-5)»", ["dagrun_timeout", "positive"]),
        ("task_defaults=Builder.Task(start_date=«datetime.now(UTC)»)", ["clock"]),
    ],
)
def test_a_bad_option_is_marked(cli: Workspace, options: str, words: list[str]) -> None:
    marks = write(cli, options=options)
    places, text = found(cli)
    assert places == marks, text
    assert [word for word in words if word not in text] == [], text


@pytest.mark.parametrize(
    "cron",
    [
        *("@once", "@hourly", "@quarterly", "@midnight", "@annually", "*/5 * * * *", "0 0 29 2 *"),
        *("0 0 31 2 1", "0 0 L * *", "0 9 * * MON-FRI", "0 0 * * 5#3", "0 0 * * 7", "0 0 15W * *"),
        *("0 0 * JAN,jul *", "0 0 * * * 30", "0 22-2 * * *", "0 0 ? * L5"),
    ],
)
def test_cron_that_airflow_can_schedule_passes(cli: Workspace, cron: str) -> None:
    write(cli, options=f"schedule={cron!r}")
    assert cli("check") == (0, "ok: 1 Dag, 1 task\n", "")


@pytest.mark.parametrize(
    ("before", "value"),
    [
        ("", "datetime.now(UTC)"),
        ("", "dt.datetime.now(UTC) - timedelta(days=1)"),
        ("", "datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)"),
        ("", "datetime.combine(date.today(), dt.time(), UTC)"),
        ("", "datetime.fromtimestamp(time.time() // 86400 * 86400, UTC)"),
        ("", 'f"{date.today()}T00:00:00+00:00"'),
        ("NOW = datetime.now(UTC)\nSTART = NOW.replace(day=1)", "START"),
        ("year, month = date.today().year, 1", "datetime(year, month, 1, tzinfo=UTC)"),
        ("def ago(n):\n    t = datetime.now(UTC)\n    return t - timedelta(n)", "ago(2)"),
        ("def at(t=datetime.now(UTC)): return t", "at()"),
        ("clock = datetime.now\nmake = lambda: clock(UTC)", "make()"),
        ("class Config:\n    START = datetime.now(UTC)", "Config.START"),
        ('ARGS = {}\nARGS["start"] = datetime.now(UTC)', 'ARGS.get("start")'),
        ("from helpers import midnight", "midnight()"),
        ("import helpers as h", "h.START"),
        ("from helpers import *", "START"),
        ("import pendulum", 'pendulum.today("UTC").add(days=-1)'),
    ],
)
def test_a_date_from_the_clock_is_refused(cli: Workspace, before: str, value: str) -> None:
    cli.write(
        "helpers.py",
        """
        from datetime import UTC, datetime as moment
        def midnight():
            return moment.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        START = midnight()
        """,
    )
    marks = write(cli, options=f"start_date=«{value}»", before=before)
    places, text = found(cli)
    assert places == marks
    assert "start_date is made from the clock" in text
    assert FIXED in text
    assert ("reads the clock at " in text) == (before not in ("", "import pendulum"))


@pytest.mark.parametrize(
    ("before", "value"),
    [
        ("LOADED = datetime.now(UTC)", "datetime(2026, 1, 1, tzinfo=UTC)"),
        (f"def today(): return {FIXED}", "today()"),
        (f'ARGS = {{"start": {FIXED}, "built": datetime.now()}}', 'ARGS["start"]'),
        (f"class C:\n    START = {FIXED}\n    BUILT = datetime.now()", "C.START"),
        (f"START = {FIXED}\ndef task():\n    START = datetime.now()", "START"),
        (f"def start():\n    print(time.time())\n    return {FIXED}", "start()"),
        (
            "def utc(t): return t.replace(tzinfo=UTC)\nX = utc(datetime.now())",
            "utc(datetime(2026, 1, 1))",
        ),
        (f"def start(n): return start(n - 1) if n else {FIXED}\nT = time.time()", "start(2)"),
    ],
)
def test_a_fixed_date_passes_beside_a_clock(cli: Workspace, before: str, value: str) -> None:
    write(cli, options=f"start_date={value}", before=before)
    assert cli("check").status == 0


@pytest.mark.parametrize(
    ("before", "options"),
    [
        ('OPTIONS = {"start_date": datetime.now(UTC)}', "**OPTIONS"),
        ("OPTIONS = dict(start_date=datetime.now(UTC))", "**OPTIONS"),
        ("@dataclass\nclass P:\n    day: date = field(default_factory=date.today)", "params=P"),
    ],
)
def test_the_clock_is_found_in_spread_options_and_params(
    cli: Workspace, before: str, options: str
) -> None:
    write(cli, options=options, before=before)
    (error,) = cli("check").errors
    assert "is made from the clock" in error


def test_the_clock_is_followed_into_a_function_that_makes_dags(cli: Workspace) -> None:
    cli.write(
        "made.py",
        """
        from datetime import UTC, datetime
        from dagwire import Bundle, DagDef, TaskDef
        def work() -> None: ...
        def make(id, start):
            return DagDef(id).config("start_date", start).add_task(TaskDef("work", work))
        bundle = Bundle(make("a", datetime.now(UTC)))
        """,
    )
    output = cli("check")
    assert [error[:19] for error in output.errors] == ["made.py:5:44: error"]
    assert "reads the clock at made.py:6" in output.err


@pytest.mark.parametrize(
    ("before", "value", "words"),
    [
        ("import uuid", "uuid.uuid4().hex", "comes out differently in each build"),
        ("import random", "random.randrange(60)", "a random choice"),
        ("", "list({*'abcdefgh'})", "the order of a set"),
        ("", "date.today().day == 13", "is made from the clock"),
        ("", "datetime(2026, 1, 1).astimezone()", "this machine's time zone"),
        ("", "subprocess.getoutput('date +%F')", "time zone or its clock"),
        ("try: os.system('true')\nexcept OSError: pass", "time.gmtime()[0]", "from the clock"),
    ],
)
def test_an_argument_that_changes_is_refused_with_its_cause(
    cli: Workspace, interpreters, before: str, value: str, words: str
) -> None:
    marks = write(cli, f"f.take(«{value}»)", before=before)
    places, text = found(cli)
    assert places == marks
    assert words in text


def test_a_sorted_set_and_a_seeded_choice_pass(cli: Workspace, interpreters) -> None:
    before = "import random\nrandom.seed(7)"
    write(cli, "f.take([*sorted({'a', 'b'}), random.random()])", "tags={'x', 'y'}", before=before)
    assert cli("check").status == 0


def test_every_mistake_is_shown_in_one_go(cli: Workspace) -> None:
    marks = write(
        cli,
        options='schedule=«"0 25 * * *"», end_date=«datetime.now(UTC)», tags=«3»',
        wiring="f.load(«f.name()»)\n        f.take(«lambda: 1»)\n        «f.count() == 3»",
    )
    places, text = found(cli)
    assert places == marks, text
    assert text.endswith("\n6 problems found\n")


def test_a_task_that_is_never_called_is_named(cli: Workspace) -> None:
    write(cli, members="@Builder.Task\n    def forgotten(self) -> None: ...")
    (error,) = cli("check").errors
    assert "forgotten() is never called" in error


def test_compatible_edges_and_airflows_own_names_pass(cli: Workspace) -> None:
    cli.dag(
        """
        @dataclass
        class Animal: name: str
        @dataclass
        class Dog(Animal): ...

        @Builder.Dag
        class Demo:
            @Builder.Task
            def count(self) -> int: return 2
            @Builder.Task
            def dog(self) -> Dog: return Dog("Rex")
            @Builder.Task
            def use(self, start_date: float, params: Animal, ds: Any) -> list[Any]:
                return [start_date, params.name, ds]
            @Builder.Task(trigger_rule="all_done")
            def last(self, a: int | None, b: int = 0) -> None: ...
            @wiring
            def flow(f: DemoRef) -> None:
                count, dog = f.count(), f.dog()
                f.use(count, dog, dog)
                f.last(count, count)
        """
    )
    assert cli("check").status == 0
    assert cli("run", "--json").values["use"] == [2, "Rex", {"name": "Rex"}]


def test_reordering_calls_changes_no_id(cli: Workspace) -> None:
    calls = ["f.name()", 'f.override(id="again").name()', "f.count()"]
    ids = []
    for order in (calls, calls[::-1]):
        write(cli, "; ".join(order))
        (serialized,) = cli("serialize").json
        ids.append({task["__var"]["task_id"] for task in serialized["dag"]["tasks"]})
    assert ids == [{"name", "again", "count"}] * 2


def test_hash_seed_folder_and_zone_do_not_change_the_serialized_dag(cli: Workspace) -> None:
    words = "{'north', 'south', 'east', 'west', 'up', 'down'}"
    write(cli, f"f.take({words})", f"tags={words}, schedule='@daily', start_date={FIXED}")
    for path in Path().glob("*.py"):
        cli.write(f"else where/{path.name}", path.read_text())
    first = cli.spawn("serialize", "demo.py", PYTHONHASHSEED="1", TZ="UTC")
    second = cli.spawn("serialize", "else where", PYTHONHASHSEED="2", TZ="Asia/Tokyo")
    assert first.json[0]["__version"] == 3
    assert first == second
