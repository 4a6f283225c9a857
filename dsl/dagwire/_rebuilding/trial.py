"""One trial: a build under chosen conditions, in a process that ends afterwards."""

from __future__ import annotations

import dis
import os
import random
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import pairwise
from threading import get_ident
from types import CodeType, FrameType, ModuleType
from typing import NamedTuple

from dagwire._rebuilding.callers import caller_of
from dagwire._rebuilding.side_effects import side_effects_stopped
from dagwire._rebuilding.snapshot import Snapshot
from dagwire._rebuilding.system_calls import end_with_parent
from dagwire._sites import CallSite, Span, is_our_frame, is_users

_HASHING_NAMES = frozenset({"set", "frozenset", "hash"})


class Conditions(NamedTuple):
    """The clock, the time zone and the random seed under which a trial builds."""

    clock: float
    """The time, in seconds since 1970. It moves only when the build sleeps."""
    zone: str | None
    """The machine's time zone, as `TZ` gives it. None leaves it as it is."""
    seed: int
    """For `random`, and for the order of sets if the trial has an interpreter of its own."""
    side_effects: bool = False


class BuildResult(NamedTuple):
    """What a build gave, and what it was seen to touch."""

    snapshot: Snapshot
    mistakes: int
    """How many problems it had. With more than another build, it may lack Dags for that reason."""
    was_stopped: bool = False
    """Whether it tried a side effect that was refused."""
    clock_reads: tuple[Span, ...] = ()
    uses_sets: bool = False
    """Whether the user's code may have used a set, which two builds can order alike by luck."""
    uses_random: bool = False
    seconds: float = 0
    """The processor time that its process has used."""
    suspect: str | None = None
    """If the build failed under conditions of the caller's own: the package that may be why."""


def run_trial(conditions: Conditions, build: Callable[[], BuildResult]) -> BuildResult:
    """Put this process under the conditions, for the rest of its life, and call `build`."""
    return run_trials(conditions, [build])[0]


def run_trials(
    conditions: Conditions, builds: Iterable[Callable[[], BuildResult]]
) -> list[BuildResult]:
    """Put this process under the conditions permanently, and call each of `builds` in turn."""
    # A build that waits for the stopped clock never ends, and a killed parent cannot stop it.
    end_with_parent()
    import_time_machine()
    refused: list[str] = []
    with ExitStack() as stack:
        if not conditions.side_effects:
            refused, covers_c_code = stack.enter_context(side_effects_stopped())
            # C code can still have side effects, so it must see the true time.
            if not covers_c_code:
                conditions = conditions._replace(clock=time.time())
        clock_file = _set_clock(conditions)
        return [_watched(build, conditions, clock_file, refused) for build in builds]


def _watched(
    build: Callable[[], BuildResult],
    conditions: Conditions,
    clock_file: str | None,
    refused: list[str],
) -> BuildResult:
    """Call `build`, and add to its result what it was seen to touch."""
    if conditions.zone:
        os.environ["TZ"] = conditions.zone
        time.tzset()
    refused.clear()
    random.seed(conditions.seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # Every fork would otherwise draw the same numbers.
    undrawn = random.getstate()
    own_code: dict[int, CodeType] = {}  # Holding each one keeps its id from being used again.
    clock_reads: dict[CallSite | None, None] = {}
    files_of_others: set[str] = set()

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        # This runs for every call. Asking for `f_code` would also run every audit hook.
        file = frame.f_globals.get("__file__")
        if file in files_of_others:
            return
        if file == clock_file:
            if not _is_logging(frame):
                clock_reads[caller_of(frame).site] = None
        elif isinstance(file, str) and (is_our_frame(frame) or not is_users(file)):
            files_of_others.add(file)
        elif id(code := frame.f_code) not in own_code and is_users(code.co_filename):
            own_code[id(code)] = code

    sys.settrace(on_call)
    try:
        built = build()
    finally:
        sys.settrace(None)
    return built._replace(
        seconds=time.process_time(),
        was_stopped=bool(refused),
        clock_reads=tuple(site.locate() for site in clock_reads if site),
        uses_sets=any(map(_uses_sets, own_code.values())),
        uses_random=random.getstate() != undrawn,
    )


def import_time_machine() -> ModuleType:
    """Import the library that moves the clock, without pytest, which it does not need."""
    unwanted = {"pytest"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(unwanted))  # type: ignore[arg-type]
    try:
        import time_machine
    finally:
        for name in unwanted:
            del sys.modules[name]
    return time_machine


def _set_clock(conditions: Conditions) -> str | None:
    """Stop the clock at the chosen time. Returns the file whose code each reading then runs."""
    time_machine = import_time_machine()
    traveller = time_machine.travel(conditions.clock, tick=False).start()
    builder, real_sleep = get_ident(), time.sleep

    def sleep(seconds: float) -> None:
        # With no wait, a polling loop would flood its server, and a thread would race the clock on.
        if conditions.side_effects or get_ident() != builder:
            real_sleep(seconds)
        if get_ident() == builder:
            traveller.shift(seconds)

    time.sleep = sleep  # type: ignore[assignment]
    return time_machine.__file__


def _is_logging(frame: FrameType) -> bool:
    """Return whether the clock is read only to date a log record."""
    reader: FrameType | None = frame
    while reader and reader.f_code.co_filename == frame.f_code.co_filename:
        reader = reader.f_back
    return reader is not None and reader.f_globals.get("__name__") == "logging"


def _uses_sets(code: CodeType) -> bool:
    """Return whether the bytecode seems to use a set. This only decides the number of trials."""
    if not _HASHING_NAMES.isdisjoint(code.co_names) or dis.opmap["BUILD_SET"] in code.co_code[::2]:
        return True
    # `a.keys() - b` is a set too.
    if "keys" in code.co_names and any(
        each.opname == "BINARY_OP" and each.argrepr in ("-", "&", "|", "^")
        for each in dis.get_instructions(code)
    ):
        return True
    # Python stores a literal set as a constant after `for ... in`, and where it is only searched.
    return any(type(constant) is frozenset for constant in code.co_consts) and any(
        type(loaded.argval) is frozenset and following.opname != "CONTAINS_OP"
        for loaded, following in pairwise(dis.get_instructions(code))
    )
