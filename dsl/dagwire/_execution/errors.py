"""What can go wrong while a task runs."""


class NotFoundError(LookupError):
    """Something that the task asked for does not exist."""


class VariableNotFoundError(NotFoundError):
    """Airflow has no Variable with this key."""


class ConnectionNotFoundError(NotFoundError):
    """Airflow has no Connection with this id."""


class XComNotFoundError(NotFoundError):
    """The task pushed no XCom with this key."""


class StateNotFoundError(NotFoundError):
    """The state store holds nothing under this key."""


class ArgNotFoundError(NotFoundError):
    """The task's call site passed no such argument."""


class DagNotFoundError(NotFoundError):
    """Airflow has no such Dag, or no such run of it."""


class MissingXComError(XComNotFoundError):
    """A required parameter's upstream pushed nothing."""


class BindingError(TypeError):
    """A call site's arguments do not fit the handler's parameters."""


class TaskLoadError(RuntimeError):
    """The task's body never started: its module or its class's constructor raised."""


class TaskTimeoutError(TimeoutError):
    """The task, or what it was waiting for, ran out of time."""


class TaskCancelledError(RuntimeError):
    """The task was told to stop."""


class StoreError(OSError):
    """A table, an array or a File could not be written to the store, or read from it."""


class ForkedClientError(RuntimeError):
    """A process that the task forked has tried to use the task's Client."""

    def __str__(self) -> str:
        return "a forked process cannot use the task's Client; use a thread"
