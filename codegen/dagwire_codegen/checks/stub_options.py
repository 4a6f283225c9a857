"""Refuses an option on a `@task.stub` task that nothing would act on.

Airflow's task runner acts on these options, and a bundle that takes its place is not told them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from dagwire._model.plan import CALLBACK_OPTIONS, TaskPlan
from dagwire._packed.task.cluster import MOST_KEYED_RESULTS
from dagwire._problems import Problem, Remark
from dagwire._sites import Span
from dagwire._values.types import (
    class_of,
    is_pydantic_model,
    is_record,
    is_typed_dict,
    without_none,
)
from dagwire_codegen.dag_files.results import DagFile

_NOT_ON_A_HANDLER = {
    "multiple_outputs": "make the handler return a dataclass or a TypedDict, since a dict is "
    f"stored key by key only up to {MOST_KEYED_RESULTS} keys; or pass the whole result",
    "email": "write email=None on the stub, and give the handler an on_failure_callback",
}


class Handler(NamedTuple):
    """A stub's handler, as plain data."""

    site: Span | None
    options: dict[str, object]
    """In the form of `LoadedDag.stub_options`."""


def describe_handler(task: TaskPlan) -> Handler:
    """Describe which of the options that a stub can have are also set on the handler."""
    options: dict[str, object] = {
        name: True for name in CALLBACK_OPTIONS.values() if task.options.get(name)
    }
    options["execution_timeout"] = task.timeout
    options["outlets"] = sorted({asset.name for asset in task.options.get("outlets") or ()})
    options["do_xcom_push"] = task.options.get("do_xcom_push", True)
    results = map(class_of, without_none(task.body.signature.returns))
    options["multiple_outputs"] = all(map(_has_fixed_keys, results))
    return Handler(task.site and task.site.locate(), options)


def _has_fixed_keys(cls: Any) -> bool:
    is_object = is_record(cls) and not issubclass(cls, tuple)
    return is_object or is_typed_dict(cls) or is_pydantic_model(cls)


def stub_option_problems(
    handlers: Mapping[tuple[str, str], Handler], files: list[DagFile]
) -> Iterator[Problem]:
    """Compare each stub in the Dag files with its handler, if that is in the project."""
    for dag in (dag for file in files for dag in file.dags):
        for task_id, options in dag.stub_options.items():
            if (handler := handlers.get((dag.id, task_id))) is None:
                continue
            for name in (name for name in options if options[name] != handler.options.get(name)):
                fix = f"write the same on the handler: @Builder.Task({name}=...)"
                yield Problem(
                    f"{name} on the stub {task_id!r} would have no effect, because Airflow does "
                    "not send it to a bundle",
                    dag.task_sites[task_id],
                    (Remark("the handler is", handler.site),),
                    _NOT_ON_A_HANDLER.get(name, fix),
                )
