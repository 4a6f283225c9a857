"""Checks a Dag's templates, and reports each mistake where it is written."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from airflow import sdk
from jinja2 import Environment, TemplateNotFound, TemplateSyntaxError, nodes

from dagwire._problems import Problem, Remark, did_you_mean, shown_path
from dagwire._sites import Site, Span
from dagwire.airflow._checks.fields import Template
from dagwire.airflow._checks.finding import Certainty, Finding
from dagwire.airflow._checks.names import CONTEXT_NAMES, Names, names_set_in
from dagwire.airflow._checks.places import argument_place, place_in_line, place_of_text
from dagwire.airflow._checks.pulls import pull_findings

SitesOf: TypeAlias = Callable[[Any], Sequence[Site]]
"""Gives the user's lines that made a task or the Dag, innermost first. There is at least one."""

_REFERENCES = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)
_HALVED_BRACES = re.compile(rf"(?<![{{$])\{{ ({'|'.join(sorted(CONTEXT_NAMES))})(?=[.\[]| \}}| \|)")
_PROGRAM_WITH_BRACES = re.compile(r"\b(?:[jy]q|[gm]?awk)\b[^'\n]*'[^']*'")
"""A quoted jq or awk program, in which `{ ts }` is meant as it is."""


class TemplateChecker:
    """Checks the templates of one Dag.

    Args:
        trusted: The kinds of finding that are errors. The others are warnings.
    """

    def __init__(self, dag: sdk.DAG, calls: SitesOf, trusted: Collection[Certainty]) -> None:
        self._dag, self._calls, self._trusted = dag, calls, trusted
        self._trees: dict[str, nodes.Template] = {}

    def problems(self, templates: Iterable[Template]) -> list[Problem]:
        """Return the mistakes. One that many tasks share, as in a loop, is returned once."""
        found: dict[tuple[object, str], Problem] = {}
        for template in templates:
            if template.is_file:
                findings = self._in_file(template, template.text, None, set(), ())
            else:
                findings = self._in_text(template, template.text, None, set(), ())
            for finding, path in findings:
                problem = self._problem(template, finding, path)
                found.setdefault((problem.span, finding.message), problem)
        return list(found.values())

    @cached_property
    def _env(self) -> Environment:
        return self._dag.get_template_env()

    def _in_text(
        self, template: Template, text: str, path: str | None, own: set[str], via: tuple[str, ...]
    ) -> Iterator[tuple[Finding, str | None]]:
        """Yield each finding with its template file, or with None if it is in the user's Python."""
        if path is None and (halved := _halved_braces(text)):
            message = f"{{ {halved[1]} ... }} has single braces, so it is not filled in"
            fix = "inside an f-string, write {{{{ and }}}}"
            line = text.count("\n", 0, halved.start()) + 1
            yield Finding(message, halved[1], line, fix, "unsure"), None
        try:
            tree = self._trees.get(text) or self._trees.setdefault(text, self._env.parse(text))
        except TemplateSyntaxError as error:
            yield _syntax_error(error, text), path
            return
        own = own | names_set_in(tree)
        for finding in Names(template, self._dag, self._env, own).findings(tree):
            yield finding, path
        for finding in pull_findings(tree, template, self._dag):
            yield finding, path
        for node in tree.find_all(_REFERENCES):
            name = getattr(getattr(node, "template", None), "value", None)
            if isinstance(name, str) and not getattr(node, "ignore_missing", False):
                yield from self._in_file(template, name, (path, node.lineno), own, via)

    def _in_file(
        self,
        template: Template,
        name: str,
        named_at: tuple[str | None, int] | None,
        own: set[str],
        via: tuple[str, ...],
    ) -> Iterator[tuple[Finding, str | None]]:
        if name in via or self._env.loader is None:
            return
        try:
            text, path, _ = self._env.loader.get_source(self._env, name)
        except TemplateNotFound:
            path, line = named_at or (None, name.count("\n") + 1)
            yield self._missing(name, line, is_field=named_at is None), path
        except UnicodeError:
            path, line = named_at or (None, 1)
            yield Finding(f"the template file {name!r} is not UTF-8 text", name, line), path
        else:
            yield from self._in_text(template, text, path, own, (*via, name))

    def _missing(self, name: str, line: int, *, is_field: bool) -> Finding:
        folders = [Path(self._dag.folder), *map(Path, self._dag.template_searchpath or ())]
        near = (Path.cwd(), folders[0].parent)
        # A folder elsewhere, such as /opt/airflow/include, has other content on a worker.
        are_local = all(
            folder.is_dir() and any(map(folder.absolute().is_relative_to, near))
            for folder in folders
        )
        certainty: Certainty = "as_configured" if are_local else "unsure"
        word = name.splitlines()[-1].split()[-1]
        if is_field and (name != word or "{{" in name or name.startswith("/") or "://" in name):
            message = f"the text ends in {Path(name).suffix}, so Airflow looks for a template file"
            fix = "if it is no file's name, end it with a space or wrap it in literal(...)"
            return Finding(message, word, line, fix, "sure" if name != word else certainty)
        beside = [
            os.path.join(os.path.dirname(name), file.name)
            for folder in folders
            for file in (folder / name).parent.glob("*")
        ]
        places = ", ".join(shown_path(str(folder)) for folder in folders)
        fix = did_you_mean(name, beside) or f"Airflow looks in {places}; see template_searchpath"
        return Finding(f"there is no template file {name!r}", word, line, fix, certainty)

    def _problem(self, template: Template, finding: Finding, path: str | None) -> Problem:
        calls, owner = self._calls(template.owner), template.owner
        whose = "the Dag's notifier" if owner is self._dag else repr(owner.task_id)
        remarks: tuple[Remark, ...] = ()
        site: Site
        if path:
            site = place_in_line(path, finding.line, finding.word) or Span(path, finding.line, 2)
            remarks = (Remark("the file is used", argument_place(calls[0], template.field)),)
        else:
            site = place_of_text(calls, template.field, template.text, finding.word, finding.line)
        is_doubtful = template.is_reshaped and path is not None
        is_warning = finding.certainty not in self._trusted or is_doubtful
        message = f"in {template.field} of {whose}: {finding.message}"
        return Problem(message, site, remarks, finding.fix, is_warning)


def _halved_braces(text: str) -> re.Match[str] | None:
    """Find the first `{ ds }` that looks like what an f-string has left of `{{ ds }}`."""
    blanked = _PROGRAM_WITH_BRACES.sub(lambda program: re.sub(".", " ", program[0]), text)
    return _HALVED_BRACES.search(blanked)


def _syntax_error(error: TemplateSyntaxError, text: str) -> Finding:
    line = "".join(text.splitlines()[error.lineno - 1 : error.lineno])
    opening = re.search(r"\{[{%#]", line)
    fix = "to keep braces as they are, put {% raw %} and {% endraw %} around them"
    word = opening[0] if opening else line.strip()
    return Finding(f"the template has a syntax error: {error.message}", word, error.lineno, fix)
