"""The command group itself."""

import re
from importlib.metadata import version

import pytest

from tests.commands.workspace import Workspace

COMMANDS = ["init", "gen", "check", "run", "graph", "serialize", "pack"]


def test_version(cli: Workspace) -> None:
    assert cli("--version") == (0, f"dagwire {version('dagwire')}\n", "")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_has_examples(cli: Workspace, command: list[str]) -> None:
    output = cli(*command, "--help")
    assert output.status == 0
    assert re.search(rf"Examples:\n +dagwire {''.join(command)}", output.out)


def test_a_misspelt_command_is_wrong_usage(cli: Workspace) -> None:
    output = cli("chekc")
    assert output.status == 2
    assert "did you mean 'check'?" in output.err


@pytest.mark.parametrize(("words", "offered"), [("ch", "check"), ("run --lo", "--logical-date")])
def test_the_shell_completes_commands_and_options(cli: Workspace, words, offered) -> None:
    typed = {"COMP_WORDS": f"dagwire {words}", "COMP_CWORD": str(len(words.split()))}
    assert cli.spawn(_DAGWIRE_COMPLETE="bash_complete", **typed).out == f"plain,{offered}\n"


def test_a_chain_of_10000_tasks_is_checked_run_drawn_and_serialized(cli: Workspace) -> None:
    cli.dag(
        """
        @Builder.Dag
        class Demo:
            @Builder.Task
            def step(self, n: int) -> int: return n + 1
            @wiring
            def flow(f: DemoRef) -> None:
                n = 0
                for index in range(10_000):
                    n = f.override(id=f"step_{index}").step(n)
        """
    )
    assert cli("check").out == "ok: 1 Dag, 10,000 tasks\n"
    assert cli("run", "--json").values["step_9999"] == 10_000
    assert cli("graph").out.count("●") == 10_000
    assert len(cli("serialize").json[0]["dag"]["tasks"]) == 10_000
    assert "too large for an SVG" in cli("graph", "-o", "chain.svg").errors[0]


def test_serialize_refuses_what_airflows_schema_would(cli: Workspace, monkeypatch) -> None:
    from dagwire import _serialization

    def spoilt(plan, serialize=_serialization.serialize_dag):
        serialized = serialize(plan)
        serialized["dag"]["tasks"][0]["__var"]["retries"] = "three"
        return serialized

    cli("init", ".")
    monkeypatch.setattr(_serialization, "serialize_dag", spoilt)
    (error,) = cli("serialize").errors
    assert re.match(r"sales\.py:.* breaks Airflow's schema at \$\.retries", error)
