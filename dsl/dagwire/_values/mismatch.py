"""A value that does not fit its type, and a type that cannot travel."""

from __future__ import annotations


class ValueMismatchError(ValueError):
    """Reads "<what is wrong> at <path into the value>". It never quotes the value's text."""

    def __init__(self, what: str, *, wrong_type: bool = False) -> None:
        super().__init__(what)
        self.what = what
        self.wrong_type = wrong_type
        self.steps: list[str] = []
        """Innermost first: each container adds its own as the error passes through."""

    def __str__(self) -> str:
        if not self.steps:
            return self.what
        path = "".join(reversed(self.steps))
        return f"{self.what} at `${path if len(path) <= 200 else path[:200] + '...'}`"

    def about(self, subject: str) -> ValueMismatchError:
        return ValueMismatchError(f"{subject}: {self}")


class UnsupportedTypeError(TypeError):
    def __init__(self, why: str, fix: str = "declare a type that JSON can hold") -> None:
        super().__init__(why)
        self.fix = fix


def expected(name: str, value: object) -> ValueMismatchError:
    got = "None" if value is None else type(value).__name__
    return ValueMismatchError(f"expected {name}, got {got}", wrong_type=True)
