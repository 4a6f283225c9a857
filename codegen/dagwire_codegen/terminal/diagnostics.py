"""Problems as a compiler shows them: the place, the source line, carets, remarks and the fix."""

from __future__ import annotations

from collections.abc import Iterable

from dagwire._problems import Problem, in_source_order
from dagwire._sites import Span, source_line
from dagwire_codegen.terminal.text import counted, echo, paint, printable

_MAX_SOURCE_WIDTH = 160
_LEAD_IN = 40


def print_problems(problems: Iterable[Problem]) -> None:
    """Print each problem once, in source order, on stderr."""
    problems = in_source_order(problems)
    blocks = [format_problem(problem) for problem in problems]
    errors = sum(not problem.is_warning for problem in problems)
    if errors and len(blocks) > 1:
        others = f", and {counted(len(blocks) - errors, 'warning')}" * (errors < len(blocks))
        blocks.append(paint(f"{counted(errors, 'problem')} found{others}", "red", bold=True))
    if blocks:
        echo("\n\n".join(blocks), err=True)


def format_problem(problem: Problem) -> str:
    """Return the problem's headline, its source line with carets, its remarks and its fix."""
    place = problem.headline.removesuffix(f"{problem.label} {problem.message}")
    colour = "yellow" if problem.is_warning else "red"
    lines = [
        paint(printable(place, one_line=True), bold=True)
        + paint(problem.label, colour, bold=True)
        + paint(f" {_hanging(problem.message)}", bold=True)
    ]
    if span := problem.span:
        lines += _excerpt(span, colour)
    lines += [
        f"  {paint('note:', 'cyan')} {paint(_hanging(str(remark)))}" for remark in problem.remarks
    ]
    if problem.fix:
        lines.append(f"  {paint('fix:', 'green')} {paint(_hanging(problem.fix))}")
    return "\n".join(lines)


def _hanging(text: str) -> str:
    """Indent the later lines, so that only a problem's own headline starts a line."""
    return text.replace("\n", "\n    ")


def _excerpt(span: Span, colour: str) -> list[str]:
    line = source_line(span.path, span.line).rstrip()
    # This span means the whole file, so there is no line to show.
    if not line or span == Span(span.path, 1):
        return []
    start = min(max(span.column - 1, len(line) - len(line.lstrip())), len(line))
    end = span.end_column - 1 if span.end_line == span.line and span.end_column else len(line)
    before, marked, after = line[:start], line[start:end], line[max(start, end) :]
    if len(line) > _MAX_SOURCE_WIDTH:
        if len(before) > _LEAD_IN:
            before = "..." + before[-_LEAD_IN:]
        room = _MAX_SOURCE_WIDTH - len(before)
        if len(marked + after) > room:
            marked, after = marked[:room], after[: max(room - len(marked), 0)] + "..."
    before, marked, after = (
        printable(part).replace("\t", "    ") for part in (before, marked, after)
    )
    gutter = f"{span.line:>5} |"
    carets = paint("^" * max(_columns(marked), 1), colour, bold=True)
    return [
        f"{paint(gutter, dim=True)} {before}{marked}{after}",
        f"{paint('|'.rjust(len(gutter)), dim=True)} {' ' * _columns(before)}{carets}",
    ]


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
