"""Tasks whose module imports nothing, so that whatever a run imports is the runtime's."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagwire import DagDef


def one() -> int:
    return 1


def increment(number: int) -> int:
    return number + 1


def build() -> "DagDef":
    from dagwire import DagDef, TaskDef

    first = TaskDef("one", one)
    return DagDef("trivial").add_task(first).add_task(TaskDef("increment", increment).inputs(first))
