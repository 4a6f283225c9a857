"""The terminal during a run: tasks' own output with secrets masked, and a live status line."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from io import TextIOWrapper
from itertools import cycle
from typing import Any, BinaryIO, TextIO, cast

from dagwire._memory.world import World
from dagwire_codegen.running.subprocess_output import OutputFilter
from dagwire_codegen.terminal.streams import STDERR, STDOUT
from dagwire_codegen.terminal.text import is_rich_terminal

_FRAME_SECONDS = 0.1
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ERASE_LINE = b"\r\x1b[K"


class StatusLine:
    """What is running and for how long, redrawn in place. It takes no lock: a task may fork."""

    def __init__(self, terminal: int) -> None:
        self.terminal = terminal
        self._status: tuple[str, float] | None = None
        self._drawn = False
        self._mid_line = False
        self._stopped = threading.Event()

    def show(self, text: str | None) -> None:
        """Show this text with a clock beside it, or nothing for None."""
        self._status = None if text is None else (text, time.monotonic())
        if text is None:
            self._erase()

    def make_way(self, output: str) -> None:
        """Erase the line, because this output is about to be written."""
        if output:
            self._mid_line = not output.endswith("\n")
            self._erase()

    def end_line(self) -> None:
        """Finish a line that a task left open."""
        # An empty write first passes on any output that a subprocess has left.
        sys.stdout.write("")
        if self._mid_line:
            print()

    @contextmanager
    def animated(self) -> Iterator[None]:
        """Keep redrawing the line during the block."""
        thread = threading.Thread(target=self._animate, name="dagwire status line", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            thread.join()
            self._erase()

    def _animate(self) -> None:
        spinner = cycle(_SPINNER)
        while not self._stopped.wait(_FRAME_SECONDS):
            if (status := self._status) and not self._mid_line and not _is_debugging():
                text, since = status
                line = f"{next(spinner)} {text}  {time.monotonic() - since:.1f} s"
                # A line that wrapped could not be erased.
                columns = os.get_terminal_size(self.terminal).columns or 80
                self._drawn = True
                os.write(self.terminal, _ERASE_LINE + line[: columns - 1].encode() + b"\r")

    def _erase(self) -> None:
        if self._drawn:
            self._drawn = False
            os.write(self.terminal, _ERASE_LINE)


def _is_debugging() -> bool:
    """Whether a task has stopped at a `breakpoint()`, whose prompt must not be drawn over."""
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame and frame.f_globals.get("__name__") != "pdb":
        frame = frame.f_back
    return frame is not None


class _MaskingBytes:
    """The `buffer` of a masking stream."""

    def __init__(self, stream: BinaryIO, mask: Callable[[str], str]) -> None:
        self._stream, self._mask = stream, mask

    def write(self, data: bytes) -> int:
        text = self._mask(str(data, errors="surrogateescape"))
        self._stream.write(text.encode(errors="surrogateescape"))
        return len(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Masking:
    """A text stream that masks secrets, and keeps out of the way of the status line."""

    def __init__(
        self,
        stream: TextIO,
        mask: Callable[[str], str],
        status: StatusLine,
        filters: Mapping[int, OutputFilter],
    ) -> None:
        self._stream = self._original = stream
        self._mask, self._status, self._filters = mask, status, set(filters.values())
        if output_filter := filters.get(_descriptor_of(stream) or 0):
            stream.flush()
            # Write around the subprocess filter, so that a prompt shows at once and a crash loses
            # nothing.
            raw = open(output_filter.destination, "wb", closefd=False)  # noqa: SIM115
            self._stream = TextIOWrapper(raw, stream.encoding, stream.errors)

    def release(self) -> None:
        """Go back to the real stream, for a logger that writes to this one after the run."""
        bypass, self._stream = self._stream, self._original
        bypass.flush()

    def fileno(self) -> int:
        """Return the filtered descriptor, so that `subprocess.run(stdout=sys.stdout)` is masked."""
        return self._original.fileno()

    def write(self, text: str) -> int:
        for output_filter in self._filters:
            output_filter.catch_up()
        self._status.make_way(text)
        self._stream.write(self._mask(text))
        self._stream.flush()  # In order with the other stream, and with subprocesses.
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def close(self) -> None:
        """Only flush: a task may close its output, and the run still has to print."""
        self._stream.flush()

    @property
    def buffer(self) -> _MaskingBytes:
        return _MaskingBytes(self._stream.buffer, self._mask)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _descriptor_of(stream: TextIO) -> int | None:
    try:
        return stream.fileno()
    except OSError:  # It is held in memory.
        return None


@contextmanager
def console(world: World) -> Iterator[StatusLine]:
    """Mask the world's secrets in all output during the block, and yield the status line."""
    with ExitStack() as stack:
        status = StatusLine(os.dup(STDERR))
        stack.callback(os.close, status.terminal)
        # One filter for both keeps a subprocess's output and errors in order.
        together = os.path.sameopenfile(STDOUT, STDERR)
        filters: dict[int, OutputFilter] = {}
        for place in [[STDOUT, STDERR]] if together else [[STDOUT], [STDERR]]:
            output_filter = stack.enter_context(OutputFilter(place, world.secrets, status.make_way))
            filters |= dict.fromkeys(place, output_filter)
            # Until a task reads a secret, subprocesses write straight to the terminal.
            world.on_secrets.append(output_filter.start)
            stack.callback(world.on_secrets.remove, output_filter.start)
        if is_rich_terminal(sys.stderr):
            stack.enter_context(status.animated())
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            masking = _Masking(stream, world.masked, status, filters)
            stack.callback(masking.release)
            stack.enter_context(redirect(cast(TextIO, masking)))
        yield status
