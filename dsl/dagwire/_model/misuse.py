"""Reports a wiring that uses a reference as if it were the value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dagwire._problems import Problem, report
from dagwire._sites import caller

_COMPUTE = "do that inside a task, which gets the real value"
_COMPARE = "to branch, write f.when(ref.equals(...)); otherwise compare inside a task"
_ORDER = "to order tasks, write f.after(first).second()"
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")

# For each special method: what was attempted, the fix, and a stand-in result, with which the
# wiring carries on so that its other mistakes are found too.
_MISUSES: dict[str, tuple[str, str, Callable[[Any], object]]] = {
    "bool": ("tested with `if`", "to branch, write f.when(ref).task()", lambda _: True),
    "iter": ("looped over", "to map, write f.expand.task(each(ref))", lambda u: iter([u])),
    "getitem": ("indexed", "write ref.get(lambda value: value[key])", lambda u: u),
    "len": ("measured", _COMPUTE, lambda _: 1),
    "call": ("called", _COMPUTE, lambda u: u),
    "contains": ("searched", _COMPUTE, lambda _: True),
    "float": ("used as a number", _COMPUTE, lambda _: 1.0),
    **dict.fromkeys(("int", "index"), ("used as a number", _COMPUTE, lambda _: 1)),
    **dict.fromkeys(("str", "format", "fspath"), ("put into text", _COMPUTE, lambda _: "unknown")),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), ("compared", _COMPARE, lambda u: u)),
    **dict.fromkeys(
        ("rshift", "lshift", "rrshift", "rlshift"), ("used with >> or <<", _ORDER, lambda u: u)
    ),
    **dict.fromkeys(
        ("neg", "invert", "abs", "round", *_ARITHMETIC, *(f"r{name}" for name in _ARITHMETIC)),
        ("computed with", _COMPUTE, lambda u: u),
    ),
}


def refuse_misuse(cls: type, unknown: Any, *, allowed: tuple[str, ...] = ()) -> None:
    """Give `cls` special methods that report the mistake. Type checkers never see them."""

    def refusal(attempt: str, fix: str, stand_in: Callable[[Any], object]) -> Callable[..., object]:
        def refuse(self: Any, *args: object, **kwargs: object) -> object:
            if self is not unknown:
                label = type(self)._label(self)
                message = f"{label} exists only at run time, so it cannot be {attempt} here"
                report(Problem(message, caller(), fix=fix))
            return stand_in(unknown)

        return refuse

    def attribute(self: object, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        fix = f"write ref.get(lambda value: value.{name})"
        return refusal(f"asked for .{name}", fix, lambda u: u)(self)

    for name, misuse in _MISUSES.items():
        if name not in allowed:
            setattr(cls, f"__{name}__", refusal(*misuse))
    if "getattr" not in allowed:
        setattr(cls, "__getattr__", attribute)  # noqa: B010
