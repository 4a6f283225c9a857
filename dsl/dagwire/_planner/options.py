"""Completes the options of a Dag and its tasks: defaults, time zones and `doc_md` files."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from dagwire._model.default_args import task_options_in
from dagwire._model.defs import DagDef
from dagwire._model.options import Options, site_of
from dagwire._problems import Problem, report
from dagwire._sites import Site
from dagwire_generated.fields import TASK_FIELDS

if TYPE_CHECKING:
    from dagwire._sites import Site


def task_defaults(dag: DagDef) -> Options:
    """Return what every task starts from: `task_defaults` over the options in `default_args`."""
    defaults = Options(TASK_FIELDS)
    for name, value in task_options_in(dag.options.get("default_args", {})).items():
        for problem in defaults.set(name, value, dag._options.sites["default_args"]):
            report(problem._replace(message=f"in default_args, {problem.message}"))
    if declaration := dag.options.get("task_defaults"):
        written = Options(TASK_FIELDS)
        report(*written.set_keywords(declaration.options, site_of(declaration)))
        defaults.update(written)
    return defaults


def with_zones(
    dag: DagDef, options: Mapping[str, Any], sites: Mapping[str, Site]
) -> dict[str, Any]:
    """Return a copy of `options` in which a date with no offset is in the Dag's time zone."""
    zoned, zone = dict(options), dag.options.get("timezone")
    for name in ("start_date", "end_date"):
        moment = options.get(name)
        if isinstance(moment, datetime) and moment.utcoffset() is None:
            zoned[name] = moment.replace(tzinfo=ZoneInfo(zone) if zone else UTC)
            if not zone:
                message = f"{name} must be an aware datetime: {moment} has no time zone"
                fix = 'give the Dag one, such as timezone="UTC", or write "2026-01-01T00:00:00Z"'
                report(Problem(message, sites[name], fix=fix))
    return zoned


def dag_options(dag: DagDef) -> dict[str, Any]:
    """Return the options for the plan, with the task options in `default_args` in one spelling."""
    options = with_zones(dag, dag.options, dag._options.sites)
    options.pop("params", None)
    options.pop("task_defaults", None)
    if written := options.get("default_args"):
        checked = Options(TASK_FIELDS)
        checked.set_keywords(task_options_in(written), dag.site)
        sites = dict.fromkeys(checked.values, dag._options.sites["default_args"])
        options["default_args"] = written | with_zones(dag, checked.values, sites)
        if "start_date" in checked.values:  # Airflow also uses it as the Dag's start date.
            options.setdefault("start_date", options["default_args"]["start_date"])
    return options


def with_doc_read(options: Mapping[str, Any], sites: Mapping[str, Site]) -> dict[str, Any]:
    """Return the options of a Dag or a group, with the file's text in place of its name.

    Airflow looks for the file in its working folder, which differs from machine to machine. Here
    the path starts at the source file that names it.
    """
    name = options.get("doc_md", "")
    if not name.endswith(".md") or "\n" in name or "://" in name:
        return dict(options)
    path = Path(sites["doc_md"].locate().path).parent / name
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        # Text with a space in it may be a sentence that only ends with ".md".
        if " " not in name or isinstance(error, UnicodeError):
            message = f"doc_md names a file that cannot be read: {error}"
            fix = "give the path of a UTF-8 file, from this file's folder"
            report(Problem(message, sites["doc_md"], fix=fix))
        return dict(options)
    # Airflow would take a page that ends with ".md" for the name of a file again.
    return {**options, "doc_md": f"{text}\n" if text.endswith(".md") else text}
