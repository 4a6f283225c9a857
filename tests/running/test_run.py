"""`dagwire run`, when its output is piped."""

import re
from datetime import UTC, datetime

import pytest

from tests.commands.workspace import Workspace

SALES = """
@dataclass
class Settings:
    region: str = "uk"
    limit: int = 10

def divide(a, b):
    return a / b

@Builder.Dag(id="sales", params=Settings)
class Demo:
    @Builder.Task
    def numbers(self, settings: Settings) -> list[int]:
        print("reading", settings.region)
        return [settings.limit, 2]
    @Builder.Task(retries=1)
    def share(self, n: int, whole: int) -> float:
        return divide(whole, n)
    @Builder.Task
    def total(self, shares: list[float]) -> float:
        return sum(shares)
    @Builder.Task
    def optional(self) -> None:
        raise Skip("nothing new")
    @wiring
    def flow(f: DemoRef) -> None:
        whole = variable("whole", int, default=100)
        f.total(f.expand.share(each(f.numbers(f.params)), whole))
        f.optional()
"""


def one_task(cli: Workspace, body: str, options: str = "") -> None:
    cli.dag(
        f"""
@Builder.Dag({options})
class Demo:
    @Builder.Task
    def work(self, client: Client, ctx: Context) -> Any:
        {body}
    @wiring
    def flow(f: DemoRef) -> None:
        f.work()
"""
    )


def test_the_summary_has_states_times_and_values(cli: Workspace) -> None:
    cli.dag(SALES)
    output = cli("run")
    assert (output.status, output.err) == (0, "")
    assert re.sub(r" *[\d.]+ m?s\b", " TIME", output.out).splitlines() == [
        "reading uk",
        "✓ numbers   success TIME  [10, 2]",
        "✓ share     success TIME  [10.0, 50.0]",
        "✓ total     success TIME  60.0",
        "· optional  skipped TIME  nothing new",
        "",
        "sales: success (4 tasks in TIME: 3 success, 1 skipped)",
    ]


def test_json_has_each_tasks_state_and_value(cli: Workspace) -> None:
    cli.dag(SALES)
    assert cli("run", "--json", "--param", "limit=4", "--var", "whole=8").json == {
        "state": "success",
        "tasks": {
            "numbers": {"state": "success", "value": [4, 2]},
            "share": {"state": "success", "value": [2.0, 4.0]},
            "total": {"state": "success", "value": 6.0},
            "optional": {"state": "skipped", "value": None},
        },
    }


def test_a_failure_shows_its_retry_and_only_the_users_frames(cli: Workspace) -> None:
    cli.dag(SALES)
    output = cli("run", "--param", "limit=0")
    assert output.status == 1
    assert re.search(r"↻ share\[0\] +up_for_retry +ZeroDivisionError", output.out)
    assert re.search(r"· total +upstream_failed", output.out)
    assert "share[0] failed:" in output.err
    frames = re.findall(r'File ".*/(.*)", line \d+, in (\w+)', output.err)
    assert frames == [("demo.py", "share"), ("demo.py", "divide")]
    assert cli("run", "--param", "limit=0", "--json").json["state"] == "failed"


def test_task_runs_one_task_with_its_upstreams(cli: Workspace) -> None:
    cli.dag(SALES)
    assert list(cli("run", "--task", "share", "--json").values) == ["numbers", "share"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--param", "regoin=uk"], "did you mean 'region'?"),
        (["--param", "limit=many"], "'limit' does not fit"),
        (["--task", "totl"], "did you mean 'total'?"),
        (["--mock", "totl=1"], "did you mean 'total'?"),
        (["--mock", "numbers=[1.5]"], "the mock for 'numbers' does not fit list[int]"),
        (["--event", "total={"], "is not JSON"),
        (["--conn", "db=hunter22"], "'db' is not a valid URI"),
    ],
)
def test_an_argument_that_does_not_fit_runs_nothing(cli: Workspace, arguments, words) -> None:
    cli.dag(SALES)
    output = cli("run", *arguments)
    assert len(output.errors) == 1
    assert words in output.err
    assert "hunter22" not in output.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--var", "whole"], "KEY=VALUE"),
        (["--logical-date", "yesterday"], "2026-03-01"),
        (["--dag", "sale"], "did you mean 'sales'?"),
        ([], "choose with --dag: other, sales"),
        (["nowhere"], "does not exist"),
    ],
)
def test_wrong_usage_exits_2(cli: Workspace, arguments, words) -> None:
    cli.dag(SALES)
    cli.dag(SALES.replace('"sales"', '"other"'), "other.py")
    output = cli("run", *arguments)
    assert (output.status, output.out) == (2, "")
    assert words in output.err


def test_what_is_upstream_of_a_mock_alone_does_not_run(cli: Workspace) -> None:
    cli.dag(
        """
        @Builder.Dag
        class Demo:
            @Builder.Task
            def extract(self) -> int: raise OSError("production")
            @Builder.Task
            def limit(self) -> int: return 9
            @Builder.Task
            def load(self, rows: int, limit: int) -> int: return rows
            @Builder.Task
            def check(self, rows: int, limit: int) -> bool: return rows < limit
            @wiring
            def flow(f: DemoRef) -> None:
                limit = f.limit()
                f.check(f.load(f.extract(), limit), limit)
        """
    )
    output = cli("run", "--task", "check", "--mock", "load=5", "--json")
    assert (output.status, output.values) == (0, {"limit": 9, "load": 5, "check": True})


def test_an_operator_needs_a_mock(cli: Workspace) -> None:
    cli.dag(
        """
        from airflow.sdk import BaseOperator as Shell
        @Builder.Dag
        class Demo:
            @Builder.Task
            def shout(self, text: str) -> str: return text.upper()
            @wiring
            def flow(f: DemoRef) -> None:
                f.shout(f.operator(lambda: Shell(task_id="sh"), returns=str))
                f.operator(lambda: Shell(task_id="quiet"))
        """
    )
    assert "--mock sh=" in cli("run").err
    values = cli("run", "--mock", "sh=a=b", "--mock", "quiet=null", "--json").values
    assert values == {"sh": "a=b", "shout": "A=B", "quiet": None}


def test_the_environment_gives_variables_and_connections(cli: Workspace, monkeypatch) -> None:
    one_task(
        cli,
        "return [*map(client.get_variable, 'ab'), client.get_variable('c', default=None),"
        " *(client.get_connection(id).host for id in ('uri', 'json', 'given'))]",
    )
    monkeypatch.setenv("AIRFLOW_VAR_A", "from env")
    monkeypatch.setenv("AIRFLOW_VAR_B", "from env")
    monkeypatch.setenv("AIRFLOW_CONN_URI", "postgres://me@one:5432/db")
    monkeypatch.setenv("AIRFLOW_CONN_JSON", '{"conn_type": "http", "host": "two"}')
    monkeypatch.setenv("AIRFLOW_CONN_UNUSED", "not a connection")
    output = cli("run", "--json", "--var", "b=given", "--conn", "given=ftp://three")
    assert output.values["work"] == ["from env", "given", None, "one", "two", "three"]


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize("end", ["return {'url': ['x' * 80 + secret]}", "raise OSError(secret)"])
def test_secrets_are_masked(cli: Workspace, form: list[str], end: str) -> None:
    one_task(
        cli,
        "secret = client.get_connection('db').password; print('is', secret);"
        f" logging.info('is %s', client.get_variable('api_token')); {end}",
    )
    output = cli.spawn("run", *form, "--var", "api_token=tok3n", AIRFLOW_CONN_DB="x://u:hunter22@h")
    text = output.out + output.err
    assert "is ***\n" in text
    assert output.err.count("INFO root: is ***\n") == 1
    assert "hunt" not in text
    assert "tok3n" not in text


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize(
    "writer",
    [
        "subprocess.run(['echo', 'is', secret])",
        "subprocess.run(['echo', 'is', secret], stdout=sys.stderr)",
        "os.system(f'echo is {secret} > /dev/stderr')",
        "sys.__stdout__.write(f'is {secret}\\n'); sys.__stdout__.flush()",
        "[(os.write(1, bytes([b])), time.sleep(0.03)) for b in f'is {secret}\\n'.encode()]",
    ],
)
def test_secrets_are_masked_in_what_bypasses_print(cli: Workspace, form, writer: str) -> None:
    one_task(cli, f"secret = client.get_variable('api_token'); {writer}")
    output = cli.spawn("run", *form, "--var", "api_token=hünter22")
    assert output.status == 0
    assert (output.out + output.err).count("is ***\n") == 1
    assert "nter" not in output.out + output.err


def test_masked_output_is_whole_and_in_order(cli: Workspace) -> None:
    one_task(
        cli,
        "client.mask_secret('hunter22'); print('first'); subprocess.run(['seq', '300000']);"
        " print('last'); import ctypes; keeps_gil = ctypes.PyDLL(None).write;"
        " keeps_gil(2, b'x' * 10**6 + b'hunt', 10**6 + 4)",
    )
    output = cli.spawn("run")
    assert output.out.splitlines()[:300_002] == ["first", *map(str, range(1, 300_001)), "last"]
    assert output.err == "x" * 10**6 + "hunt"


def test_a_thread_that_outlives_its_timeout_does_not_hold_the_command(cli: Workspace) -> None:
    cli.dag(
        """
        import asyncio

        @Builder.Dag
        class Demo:
            @Builder.Task(execution_timeout=timedelta(seconds=0.1))
            async def work(self) -> None:
                await asyncio.to_thread(time.sleep, 3600)
            @wiring
            def flow(f: DemoRef) -> None:
                f.work()
        """
    )
    output = cli.spawn("run", "--json")
    assert (output.status, output.json["state"]) == (1, "failed")


@pytest.mark.parametrize(
    "body",
    [
        "print('open', end=''); sys.stdout.close(); sys.exit(3)",
        "raise type('Odd', (Exception,), {'__str__': lambda self: 1 / 0})()",
    ],
)
def test_an_unruly_task_is_reported_like_any_other(cli: Workspace, body: str) -> None:
    one_task(cli, body)
    output = cli("run")
    assert output.status == 1
    assert re.search("^✗ work +failed", output.out, re.M)


def test_values_and_errors_cannot_drive_the_terminal(cli: Workspace) -> None:
    one_task(cli, r"raise ValueError('\x1b[2J[red]a\rb\nc')")
    output = cli("run")
    assert r"\x1b[2J[red]a\rb\nc" in output.out
    assert "\x1b" not in output.out + output.err


@pytest.mark.parametrize(
    ("schedule", "given", "start", "end"),
    [
        ('"@daily"', "2026-03-08", "2026-03-08T00:00:00-06:00", "2026-03-08T00:00:00-06:00"),
        ("None", "2026-03-08T01:00Z", "2026-03-08T01:00:00+00:00", "2026-03-08T01:00:00+00:00"),
        (
            'Intervals("@daily")',
            "2026-03-08",
            "2026-03-08T00:00:00-06:00",
            "2026-03-09T00:00:00-05:00",
        ),
        (
            "Intervals(timedelta(1))",
            "2026-03-08",
            "2026-03-08T00:00:00-06:00",
            "2026-03-09T01:00:00-05:00",
        ),
    ],
)
def test_a_logical_date_is_read_in_the_dags_zone(
    cli: Workspace, schedule, given, start, end
) -> None:
    one_task(
        cli,
        "return [t and t.isoformat() for t in (ctx.logical_date, ctx.data_interval_end)]",
        f'schedule={schedule}, timezone="America/Chicago"',
    )
    in_utc = [datetime.fromisoformat(each).astimezone(UTC).isoformat() for each in (start, end)]
    assert cli("run", "--json", "--logical-date", given).values["work"] == in_utc
    assert cli("run", "--json").values["work"] == [None, None]


def test_an_ask_fails_without_a_terminal_unless_it_is_answered(cli: Workspace) -> None:
    one_task(cli, "if ctx.answer is None: raise Ask('Ship?')\n        return ctx.answer")
    unanswered = cli("run")
    assert unanswered.status == 1
    assert "--answer work=" in unanswered.err
    assert cli("run", "--json", "--answer", "work=Reject").values == {"work": "Reject"}


def test_a_defer_comes_back_with_the_given_event(cli: Workspace) -> None:
    one_task(cli, "if ctx.event is None: raise Defer('a.Trigger')\n        return ctx.event")
    assert "--event work=" in cli("run").err
    assert cli("run", "--json", "--event", 'work={"n": 1}').values == {"work": {"n": 1}}


@pytest.mark.parametrize(("flags", "slept"), [([], []), (["--wait"], [3600])])
def test_a_reschedule_sleeps_only_with_wait(cli: Workspace, monkeypatch, flags, slept) -> None:
    sleeps: list[float] = []
    monkeypatch.setattr("time.sleep", sleeps.append)
    one_task(
        cli,
        "if client.task_state.get('seen', default=False): return 1\n"
        "        client.task_state.set('seen', True); raise Reschedule(timedelta(hours=1))",
    )
    assert cli("run", "--json", *flags).values == {"work": 1}
    assert sleeps == slept


def test_another_dag_of_the_project_can_be_triggered(cli: Workspace) -> None:
    one_task(cli, "client.trigger_dag('sales', conf={'limit': 0})")
    cli.dag(SALES, "other.py")
    output = cli("run", "--dag", "Demo")
    assert "sales (triggered): failed" in output.out
    assert "ZeroDivisionError" in output.err


def test_pdb_opens_in_the_users_innermost_frame(cli: Workspace) -> None:
    cli.dag(SALES)
    arguments = ["run", "--pdb", "--json", "--param", "limit=0"]
    output = cli.spawn(*arguments, stdin="p ('seen', a, b)\nwhere\ncontinue\n")
    assert output.json["state"] == "failed"
    assert "('seen', 100, 0)" in output.err
    assert output.err.count("share[0] failed:") == 1
    assert "attempt.py" not in output.err


def test_a_run_can_be_given_a_partition_key(cli: Workspace) -> None:
    one_task(cli, "return ctx.partition_key", 'schedule="@daily"')
    assert cli("run", "--json", "--partition-key", "2026-03-01").values["work"] == "2026-03-01"
    assert cli("run", "--json", "--resume").values["work"] is None
