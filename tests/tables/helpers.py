"""Small Dags that send one value across one edge."""

from pathlib import Path

from dagwire import DagDef, TaskDef, testing


def edge(value, sent_as, wanted_as=None, seen=None, **options):
    """Return a Dag whose `send` returns `value`, and whose `take` appends it to `seen`."""

    def send() -> sent_as:
        return value

    def take(table: wanted_as or sent_as) -> None:
        seen.append(table)

    first = TaskDef("send", send)
    dag = DagDef("edge").add_task(first).add_task(TaskDef("take", take).inputs(first))
    for name, option in options.items():
        dag.config(name, option)
    return dag


def arrives(value, sent_as=None, wanted_as=None):
    """Return what the receiver gets, or raise the error of the task that failed."""
    seen = []
    result = testing.run(edge(value, sent_as or type(value), wanted_as, seen))
    for id, task in result.tasks.items():
        if task.error:
            task.error.add_note(f"in {id}")
            raise task.error
    return seen[0]


def files_under(folder):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())
