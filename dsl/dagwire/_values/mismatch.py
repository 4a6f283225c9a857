"""The errors for a value that does not fit its type, and for a type that cannot cross an edge."""

from __future__ import annotations

from typing import Self

_JSON_NAMES = {dict: "object", list: "array", type(None): "null"}


class ValueMismatchError(ValueError):
    """A value does not fit its declared type.

    The message reads "<what is wrong> at <path into the value>". It never quotes the value's text.
    """

    def __init__(self, what: str, *, wrong_type: bool = False) -> None:
        super().__init__(what)
        self.what = what
        self.wrong_type = wrong_type
        self.reason = what
        """The message without the subject that `about` has put in front."""
        self.steps: list[str] = []
        """Innermost first: each container adds its own as the error passes through."""

    def __str__(self) -> str:
        if not self.steps:
            return self.what
        path = "".join(reversed(self.steps))
        return f"{self.what} at `${path if len(path) <= 200 else path[:200] + '...'}`"

    def about(self, subject: str) -> ValueMismatchError:
        """Return the same error, with `subject` in front of its message."""
        error = ValueMismatchError(f"{subject}: {self}")
        error.reason = str(self)
        return error

    def inside(self, step: str) -> Self:
        """Add the step that leads to the bad part, such as `[3]` or `.amount`."""
        self.steps.append(step)
        return self


class LimitError(ValueMismatchError):
    """The value is too large or too deep, so no other way to encode it is worth trying."""


class UnfitTableError(ValueMismatchError):
    """A table, an array or a file is of the right class, but not as declared or not storable."""


class UnsupportedTypeError(TypeError):
    """Values of a declared type cannot cross an edge. `fix` says what to declare instead."""

    def __init__(self, why: str, fix: str = "declare a type that JSON can hold") -> None:
        super().__init__(why)
        self.fix = fix


class NoJsonFormError(UnsupportedTypeError):
    """dagwire knows no way to write values of a type as JSON."""

    def __init__(self, name: str, *fix: str) -> None:
        super().__init__(f"{name} has no JSON form", *fix)


def expected(name: str, value: object) -> ValueMismatchError:
    """Return the error for a value that is not of the type `name`."""
    got = "None" if value is None else type(value).__name__
    return ValueMismatchError(f"expected {name}, got {got}", wrong_type=True)


def expected_json(name: str, plain: object) -> ValueMismatchError:
    """Return the error for stored JSON of the wrong kind, in the words that msgspec uses."""
    kind = float if isinstance(plain, float) else type(plain)
    got = _JSON_NAMES.get(kind, kind.__name__)
    return ValueMismatchError(f"expected `{name}`, got `{got}`", wrong_type=True)


def refusal(error: Exception) -> ValueMismatchError:
    """Return a validator's or a library's own refusal as a ValueMismatchError."""
    if isinstance(error, ValueMismatchError):
        return error
    what = str(error).replace(" - at ", " at ")
    return ValueMismatchError(what[:1].lower() + what[1:])
