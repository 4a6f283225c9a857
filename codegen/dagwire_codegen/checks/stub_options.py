"""Refuses an option on a `@task.stub` task that nothing would act on.

Airflow's task runner acts on these options, and a bundle that takes its place is not told them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dagwire._model.plan import TaskPlan
from dagwire._problems import Note, Problem
from dagwire_codegen.dag_files.results import DagFile

_NOT_ON_A_HANDLER = {
    "multiple_outputs": "pass the whole result; or write multiple_outputs=False on the stub, and "
    "call client.set_xcom() for each key in the handler",
    "email": "write email=None on the stub, and give the handler an on_failure_callback",
}


def stub_option_problems(
    handlers: Mapping[tuple[str, str], TaskPlan], files: list[DagFile]
) -> Iterator[Problem]:
    """Compare each stub in the Dag files with its handler, if that is in the project."""
    for dag in (dag for file in files for dag in file.dags):
        for task_id, options in dag.stub_options.items():
            if (handler := handlers.get((dag.id, task_id))) is None:
                continue
            for name in (name for name in options if name not in handler.options):
                fix = f"write it on the handler too: @Builder.Task({name}=...)"
                yield Problem(
                    f"{name} on the stub {task_id!r} would have no effect, because Airflow does "
                    "not send it to a bundle",
                    dag.task_sites[task_id],
                    (Note("the handler is", handler.site),),
                    _NOT_ON_A_HANDLER.get(name, fix),
                )
