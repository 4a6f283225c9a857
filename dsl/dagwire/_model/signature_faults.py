"""The wording of each mistake in a task's signature.

The twin generator finds these mistakes in source, and the build finds them in a function object.
Both take their words from here, so one mistake is one error.
"""

from msgspec import Struct


class Fault(Struct, frozen=True):
    """What is wrong with one parameter, with "return", or (None) with the whole function."""

    parameter: str | None
    message: str
    fix: str | None = None


def subject(function: str, parameter: str) -> str:
    """Return the words for a parameter of `function`, or for its result if that is "return"."""
    what = "the result" if parameter == "return" else f"parameter {parameter!r}"
    return f"{what} of {function}()"


def no_annotation(function: str, parameter: str) -> Fault:
    """Return the fault of a parameter or a result that has no type."""
    fix = "annotate it: edges are checked and decoded by type (`Any` is allowed)"
    return Fault(parameter, f"{subject(function, parameter)} has no type annotation", fix)


def variadic(function: str, stars: str, parameter: str) -> Fault:
    """Return the fault of a `*args` or a `**kwargs` parameter."""
    message = f"{function}() cannot take {stars}{parameter}: every input needs a name"
    return Fault(parameter, message, "take a list or a dict, and wire it with gather()")


def beside_task_input(function: str, task_input: str, other: str) -> Fault:
    """Return the fault of a second data parameter beside a `TaskInput`."""
    message = f"{function}() takes the TaskInput {task_input!r}, and so cannot also take {other!r}"
    return Fault(other, message, "take either one TaskInput with every field, or flat parameters")
