"""Whether a result of one type may feed a parameter of another, by mypy's rules."""

from __future__ import annotations

from collections import abc
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from dagwire._values.types import (
    bare,
    class_of,
    field_types,
    is_anything,
    is_open_tuple,
    is_typed_dict,
    members,
    model_origin,
    substituted,
    without_none,
)

_COVARIANT = (abc.Sequence, abc.Collection, abc.Set, frozenset)


def assignable(source: Any, target: Any) -> bool:
    """Return whether every value of the type `source` is also one of the type `target`."""
    return source == target or _Comparison().assignable(source, target)


def needs_conversion(source: Any, target: Any) -> bool:
    """Return whether a value must be encoded again for its new type, as a bool for an int.

    A parameter declared Any takes the plain JSON as it is.
    """
    if source is target:
        return False
    return Any not in members(target) and _is_encoded_differently(source, target)


def _is_encoded_differently(source: Any, target: Any) -> bool:
    have, wanted = _underlying(source), _underlying(target)
    if not have or Any in have or have == wanted:
        return False
    if all(kind in (str, int, float) or (kind is bool and bool in wanted) for kind in have):
        return not all(kind in (str, int, float, bool, Any, object) for kind in wanted)
    if len(have) > 1 or len(wanted) > 1:
        return True
    (one,), (other,) = have, wanted
    if is_anything(other):  # A list of JSON is JSON. Anything else needs a note of its class.
        other = {list: list[Any], dict: dict[str, Any]}.get(class_of(one), other)
    classes = class_of(one), class_of(other)
    if all(cls in (dict, abc.Mapping, abc.MutableMapping) for cls in classes):
        return any(map(_is_encoded_differently, get_args(one), get_args(other) or (Any, Any)))
    if classes[0] is list and classes[1] in (list, abc.Sequence, abc.Collection):
        return _is_encoded_differently(element_types(one)[0], element_types(other)[0])
    return True


def _underlying(annotation: Any) -> list[Any]:
    """Return a type's members other than None, with each NewType and Literal as its class."""
    found = []
    for member in without_none(annotation):
        if hasattr(member, "__supertype__"):
            found += _underlying(member.__supertype__)
        elif get_origin(member) is Literal:
            found += {type(value): None for value in get_args(member) if value is not None}
        else:
            found.append(member)
    return found


def element_types(annotation: Any) -> tuple[Any, ...]:
    """Return the types of a collection's items: one, or for a fixed tuple one for each place."""
    annotation = bare(annotation)
    if hasattr(annotation, "_fields"):
        return tuple(field_types(annotation).values())
    arguments = get_args(annotation)
    if class_of(annotation) is tuple and not is_open_tuple(annotation):
        return arguments
    return arguments[:1] or (Any,)


class _Comparison:
    def __init__(self) -> None:
        self._assumed: list[tuple[Any, Any]] = []

    def assignable(self, source: Any, target: Any) -> bool:
        if (source, target) in self._assumed:  # Recursive types come back to the same question.
            return True
        self._assumed.append((source, target))
        try:
            return all(self._into_union(member, members(target)) for member in members(source))
        finally:
            self._assumed.pop()

    def _same(self, source: Any, target: Any) -> bool:
        return self.assignable(source, target) and self.assignable(target, source)

    def _into_union(self, source: Any, targets: list[Any]) -> bool:
        if source is Any or any(source == target or is_anything(target) for target in targets):
            return True
        if hasattr(source, "__supertype__"):
            return all(self._into_union(m, targets) for m in members(source.__supertype__))
        literals = [
            (type(value), value)
            for target in targets
            if get_origin(target) is Literal
            for value in get_args(target)
        ]
        if get_origin(source) is Literal:
            return all(
                (type(value), value) in literals or self._into_union(type(value), targets)
                for value in get_args(source)
            )
        if literals and (values := _every_value(source)):
            if all((source, value) in literals for value in values):
                return True
        return any(self._into_class(source, target) for target in targets)

    def _into_class(self, source: Any, target: Any) -> bool:
        have, want = class_of(source), class_of(target)
        if not (isinstance(have, type) and isinstance(want, type)):
            return False
        if is_typed_dict(have) or is_typed_dict(want):
            return self._typed_dicts(source, target)
        if want is float and issubclass(have, int):
            return True
        if model_origin(want) is not want:
            return self._generic_models(have, want)
        if not issubclass(have, want):
            return False
        wanted = get_args(target)
        if want in _COVARIANT:
            # Text and dicts are collections to mypy, but their JSON is not a list.
            return not issubclass(have, str | bytes | bytearray | abc.Mapping) and all(
                self.assignable(element, wanted[0] if wanted else Any)
                for element in element_types(source)
            )
        if not wanted:
            return True
        if want is tuple:
            return self._tuples(source, target)
        if have is not want and want.__module__ not in ("builtins", "collections.abc"):
            variables = dict(
                zip(getattr(have, "__parameters__", ()), get_args(source), strict=False)
            )
            bases = have.__dict__.get("__orig_bases__", have.__bases__)
            return any(self._into_class(substituted(base, variables), target) for base in bases)
        return self._arguments(want, get_args(source), wanted)

    def _generic_models(self, have: type, want: Any) -> bool:
        """Compare the arguments of two generic pydantic models, such as `Page[int]`."""
        origin = model_origin(want)
        base: Any = next((cls for cls in have.__mro__ if model_origin(cls) is origin), None)
        if base is None:
            return False
        given, wanted = (cls.__pydantic_generic_metadata__["args"] for cls in (base, want))
        return self._arguments(origin, given, wanted)

    def _arguments(self, cls: type, given: tuple[Any, ...], wanted: tuple[Any, ...]) -> bool:
        return all(
            self.assignable(a, b) if _is_covariant(cls, position) else self._same(a, b)
            for position, (a, b) in enumerate(zip(given, wanted, strict=False))
        )

    def _tuples(self, source: Any, target: Any) -> bool:
        given, wanted = element_types(source), element_types(target)
        if is_open_tuple(target):
            return all(self.assignable(element, wanted[0]) for element in given)
        if is_open_tuple(source):
            return given[0] is Any
        return len(given) == len(wanted) and all(map(self.assignable, given, wanted))

    def _typed_dicts(self, source: Any, target: Any) -> bool:
        have, want = class_of(source), class_of(target)
        if not is_typed_dict(have):
            return False
        if not is_typed_dict(want):
            if want is not abc.Mapping:
                return False
            key, value = get_args(target) or (Any, Any)
            return self._same(str, key) and is_anything(value)
        given = field_types(source)
        return all(
            name in given
            and self._same(given[name], wanted)
            and (name in have.__required_keys__) == (name in want.__required_keys__)
            for name, wanted in field_types(target).items()
        )


def _every_value(cls: Any) -> list[Any]:
    if cls is bool:
        return [True, False]
    return list(cls) if isinstance(cls, type) and issubclass(cls, Enum) else []


def _is_covariant(cls: type, position: int) -> bool:
    if cls is abc.Mapping:
        return position == 1
    variables = getattr(cls, "__parameters__", ())
    if position >= len(variables):
        return False
    variable = variables[position]
    # Inferred variance depends on mutability, which is for the type checker to judge.
    return bool(variable.__covariant__ or getattr(variable, "__infer_variance__", False))
