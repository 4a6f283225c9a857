"""Short ways to write small Dags in these tests."""

from dagwire import TaskDef


def task(group, function, *inputs, id=None, **options):
    """Add a task to a Dag or a group, and return it."""
    added = TaskDef(id or function.__name__, function).inputs(*inputs)
    for name, value in options.items():
        added.config(name, value)
    group.add_task(added)
    return added


def numbers(count: int = 3) -> list[int]:
    return list(range(count))


def add(value: int | None = 0, more: int = 1) -> int:
    return (value or 0) + more


def total(values: list[int] | None) -> int:
    return sum(values or ())
