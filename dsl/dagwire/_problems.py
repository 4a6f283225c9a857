"""Mistakes in a user's Dag: how they are recorded, gathered and worded."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import TracebackType
from typing import NamedTuple

from dagwire._sites import CallSite, Site, Span, is_our_frame, is_users


class Remark(NamedTuple):
    """A fact that helps to explain a problem. With a site it reads "<text> at <path>:<line>"."""

    text: str
    site: Site | None = None

    def __str__(self) -> str:
        if self.site is None:
            return self.text
        span = self.site.locate()
        return f"{self.text} at {shown_path(span.path)}:{span.line}"


class Problem(NamedTuple):
    """One mistake in a Dag, with its place in the source and a way to fix it."""

    message: str
    site: Site | None = None
    remarks: tuple[Remark, ...] = ()
    fix: str | None = None
    is_warning: bool = False
    """It cannot be known for sure. `check` shows it, and nothing fails for it."""
    missing_module: str | None = None
    """The module that could not be imported, if that is the problem."""

    @property
    def label(self) -> str:
        """ "error:" or "warning:"."""
        return "warning:" if self.is_warning else "error:"

    @property
    def span(self) -> Span | None:
        """The line and column of the mistake, if they are known."""
        return None if self.site is None else self.site.locate()

    @property
    def headline(self) -> str:
        """The first line of the message: `path:line:column: error: ...`."""
        span = self.span
        place = f"{shown_path(span.path)}:{span.line}:{span.column}: " if span else ""
        return f"{place}{self.label} {self.message}"

    def located(self) -> Problem:
        """Return the problem with spans in place of code objects, which pickle refuses."""
        remarks = (
            Remark(remark.text, remark.site and remark.site.locate()) for remark in self.remarks
        )
        return self._replace(site=self.span, remarks=tuple(remarks))

    def __str__(self) -> str:
        remarks = [f"  note: {remark}" for remark in self.remarks]
        return "\n".join([self.headline, *remarks, *([f"  fix: {self.fix}"] if self.fix else [])])


class DagError(Exception):
    """One or more mistakes in a Dag, each with the user's file and line."""

    __module__ = "dagwire"

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = in_source_order(problems)
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[type[DagError], tuple[list[Problem]]]:
        return DagError, ([problem.located() for problem in self.problems],)


def in_source_order(problems: Iterable[Problem]) -> list[Problem]:
    """Return the problems sorted by place, and each once: a loop repeats its mistakes."""
    distinct = {str(problem): problem for problem in problems}
    return sorted(distinct.values(), key=lambda problem: (problem.span or Span("", 0))[:3])


_collected: ContextVar[list[Problem] | None] = ContextVar("dagwire_problems", default=None)


def report(*problems: Problem) -> None:
    """Raise DagError, or, inside `collecting()`, record the problems and carry on."""
    collected = _collected.get()
    if collected is not None:
        collected.extend(problems)
    elif problems:
        raise DagError(problems)


@contextmanager
def collecting() -> Iterator[list[Problem]]:
    """Gather the problems that are reported inside the block, or raised there as a DagError."""
    problems: list[Problem] = []
    token = _collected.set(problems)
    try:
        yield problems
    except DagError as error:
        problems.extend(error.problems)
    finally:
        _collected.reset(token)


def did_you_mean(name: object, known: Iterable[str]) -> str | None:
    """Suggest the known name that `name` is a misspelling of, but never one of another meaning."""
    nearest = nearest_name(name, known)
    return None if nearest is None else f"did you mean {nearest!r}?"


def nearest_name(name: object, known: Iterable[str]) -> str | None:
    """Return the known name that `name` is a misspelling of, or None."""
    written = str(name)
    alike = [candidate for candidate in known if _is_misspelling(written, candidate)]
    return next(iter(difflib.get_close_matches(written, alike, n=1, cutoff=0)), None)


def _is_misspelling(written: str, candidate: str) -> bool:
    """Return whether `written` looks like a typing mistake for `candidate`.

    It compares word by word, so that `max_active_runs` does not pass for `max_active_tasks`.
    """
    words = re.findall(r"[^\W_]+", written.lower())
    # A name may lack what comes before a dot or a slash, such as its group or its continent.
    for spelling in (candidate, re.split(r"[./]", candidate)[-1]):
        others = re.findall(r"[^\W_]+", spelling.lower())
        if "".join(words) == "".join(others):
            return True
        if len(words) == len(others) and all(map(_is_same_word, words, others)):
            return True
    return False


def _is_same_word(one: str, other: str) -> bool:
    if one == other or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return one == other
    if sorted(one) == sorted(other):
        return True
    # A prefix, as in `unload`, makes another word. One letter at the start is a typo.
    starts_alike = one[0] == other[0] or one[1:] in (other, other[1:]) or one == other[1:]
    return starts_alike and difflib.SequenceMatcher(None, one, other).ratio() >= 0.75


def shown_path(path: str) -> str:
    """Return the path for a message: relative, if it is under the working folder."""
    here = os.getcwd().rstrip(os.sep) + os.sep
    return os.path.abspath(path).removeprefix(here) if os.path.isabs(path) else path


def user_frames(traceback: TracebackType | None) -> list[TracebackType]:
    """Return the user's entries of a traceback, outermost first."""
    entries = []
    while traceback:
        module = traceback.tb_frame.f_globals.get("__name__", "")
        machinery = str(module).partition(".")[0] in ("importlib", "asyncio", "contextlib")
        if not (is_our_frame(traceback.tb_frame) or machinery):
            entries.append(traceback)
        traceback = traceback.tb_next
    return entries


def problem_from_exception(
    error: BaseException, doing: str, fallback: Site | None = None
) -> Problem:
    """Describe an exception from user code as "<doing> raised ...", at its innermost line."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place = Span(error.filename, error.lineno, error.offset or 1)
        return Problem(f"syntax error: {error.msg}", place)
    sites = [
        CallSite(entry.tb_frame.f_code, entry.tb_lasti)
        for entry in user_frames(error.__traceback__)
    ]
    own = [site for site in sites if is_users(site.code.co_filename)] or sites[:1]
    return Problem(
        f"{doing} raised {type(error).__name__}: {error}",
        own[-1] if own else fallback,
        tuple(Remark("reached from the line", site) for site in own[-2:-5:-1]),
        missing_module=error.name if isinstance(error, ModuleNotFoundError) else None,
    )
