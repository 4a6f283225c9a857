"""How things look, on a terminal and off it."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.commands.workspace import DAGWIRE, Workspace

WRONG = """
@Builder.Dag
class Demo:
    @Builder.Task
    def name(self) -> str: ...
    @Builder.Task
    def load(self, total: float) -> None: ...
    @wiring
    def flow(f: DemoRef) -> None:
        f.load(f.name())
"""


def on_a_terminal(*arguments: str, replies: dict[str, str], **environment: str) -> str:
    """Everything shown. Each reply is typed once its cue has appeared."""
    ours, theirs = pty.openpty()
    settings = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    shown = b""
    with subprocess.Popen([*DAGWIRE, *arguments], env=settings, **streams):
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):  # Linux's end of file.
            while chunk := terminal.read(4096):
                shown += chunk
                for cue in [cue for cue in replies if cue.encode() in shown]:
                    terminal.write(replies.pop(cue).encode())
    return shown.decode()


def test_a_problem_reads_like_a_compilers(cli: Workspace) -> None:
    cli.dag(WRONG)
    assert cli("check").err.splitlines() == [
        "demo.py:16:16: error: load() needs float for 'total', but name() returns str",
        "   16 |         f.load(f.name())",
        "      |                ^^^^^^^^",
        "  note: name() is declared at demo.py:11",
    ]


@pytest.mark.parametrize(
    ("before", "shown", "columns"),
    [
        ('"日本";\t', '"日本";    ', 11),
        ('"\x1b[2J[b]"; ', r'"\x1b[2J[b]"; ', 14),
    ],
)
def test_carets_line_up_after_wide_and_control_characters(cli, before, shown, columns) -> None:
    cli.dag(WRONG.replace("f.load", f"{before}f.load"))
    assert cli("check").err.splitlines()[1:3] == [
        f"   16 |         {shown}f.load(f.name())",
        f"      |         {' ' * columns}       ^^^^^^^^",
    ]


def test_a_very_long_line_is_cut_around_the_mistake(cli: Workspace) -> None:
    cli.dag(WRONG.replace("f.load(f.name())", f"{'0; ' * 999}f.load(f.name()){'; 0' * 999}"))
    _, source, carets, *_ = cli("check").err.splitlines()
    assert len(source) < 200
    assert source.index("f.name()") == carets.index("^^^^^^^^")


def test_colour_needs_a_terminal_and_no_no_color(cli: Workspace) -> None:
    cli.dag(WRONG)
    coloured = on_a_terminal("check", replies={})
    plain = on_a_terminal("check", replies={}, NO_COLOR="1")
    assert "\x1b[31m" in coloured
    assert re.sub("\x1b\\[\\d+m", "", coloured) == plain == cli("check").err.replace("\n", "\r\n")


def test_a_terminal_shows_what_is_running_and_prompts_for_an_answer(cli: Workspace) -> None:
    cli.dag(
        """
        @Builder.Dag
        class Demo:
            @Builder.Task
            def slow(self) -> None: sys.stdin.readline()
            @Builder.Task
            def ship(self, ctx: Context) -> str:
                if ctx.answer is None:
                    raise Ask("Ship it?", options=["Yes", "Later"])
                return ctx.answer
            @wiring
            def flow(f: DemoRef) -> None:
                f.after(f.slow()).ship()
        """
    )
    shown = on_a_terminal(
        "run", replies={"[1/2] slow": "\n", "2. Later": "maybe\n2\n"}, NO_COLOR="1"
    )
    assert "\x1b[K✓ slow" in shown
    assert "ship asks: Ship it?" in shown
    assert re.search(r'✓ ship +success .* "Later"', shown)


def test_a_terminal_that_lacks_our_symbols_still_gets_the_output(cli: Workspace) -> None:
    cli.dag(WRONG.replace("float", "str"))
    output = cli.spawn("graph", PYTHONIOENCODING="latin-1")
    assert output.status == 0
    assert "from name: str" in output.out
