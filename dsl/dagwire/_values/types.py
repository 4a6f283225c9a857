"""Reading annotations."""

from __future__ import annotations

import typing
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin


def bare(annotation: Any) -> Any:
    """The type itself, without `Annotated` or a `type` statement's alias around it."""
    while True:
        origin = get_origin(annotation)
        if origin is Annotated:
            annotation = annotation.__origin__
        elif type(annotation).__name__ == "TypeAliasType":
            annotation = annotation.__value__
        elif type(origin).__name__ == "TypeAliasType":
            variables = dict(zip(origin.__type_params__, get_args(annotation), strict=False))
            annotation = substituted(origin.__value__, variables)
        else:
            return NoneType if annotation is None else annotation


def substituted(annotation: Any, variables: dict[Any, Any]) -> Any:
    if isinstance(annotation, TypeVar):
        return variables.get(annotation, Any)
    free = get_origin(annotation) and getattr(annotation, "__parameters__", ())
    return annotation[tuple(variables.get(name, Any) for name in free)] if free else annotation


def class_of(annotation: Any) -> Any:
    """`list` for `list[int]`."""
    annotation = bare(annotation)
    return get_origin(annotation) or annotation


def members(annotation: Any) -> list[Any]:
    """A union's members; any other type is its own only member."""
    annotation = bare(annotation)
    if get_origin(annotation) in (typing.Union, UnionType):
        return [member for argument in get_args(annotation) for member in members(argument)]
    return [annotation]


def is_anything(annotation: Any) -> bool:
    return bare(annotation) in (Any, object)


def admits_none(annotation: Any) -> bool:
    return any(
        member in (NoneType, Any, object)
        or (get_origin(member) is Literal and None in get_args(member))
        for member in members(annotation)
    )


def without_none(annotation: Any) -> list[Any]:
    return [member for member in members(annotation) if member is not NoneType]


def is_typed_dict(cls: Any) -> bool:
    # typing.is_typeddict misses the ones from typing_extensions.
    return isinstance(cls, type) and issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def is_pydantic_model(cls: Any) -> bool:
    return isinstance(cls, type) and hasattr(cls, "model_validate_json")


def field_types(annotation: Any) -> dict[str, Any]:
    """The annotated attributes of a record class, with its type arguments filled in."""
    cls = class_of(annotation)
    if is_pydantic_model(cls):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    parameters = getattr(cls, "__parameters__", ())
    variables = dict(zip(parameters, get_args(bare(annotation)), strict=False))
    return {
        name: substituted(get_args(hint)[0] if _is_qualified(hint) else hint, variables)
        for name, hint in typing.get_type_hints(cls).items()
    }


def _is_qualified(hint: Any) -> bool:
    return get_origin(hint) in (typing.Final, typing.ClassVar)


def mentioned(annotation: Any) -> Iterator[Any]:
    """Every class or type variable written in the annotation."""
    pending, seen = [annotation], set()
    while pending:
        written = pending.pop()
        if id(written) in seen:  # A `type` statement can refer to itself.
            continue
        seen.add(id(written))
        current = bare(written)
        if get_origin(current) is Literal:
            yield from map(type, get_args(current))
        else:
            yield class_of(current)
            pending.extend(get_args(current))


def type_name(annotation: Any) -> str:
    """As the user would write it."""
    if type(annotation).__name__ == "TypeAliasType":
        return str(annotation.__name__)
    annotation = bare(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is NoneType:
        return "None"
    if annotation is Ellipsis:
        return "..."
    if origin in (typing.Union, UnionType):
        return " | ".join(map(type_name, arguments))
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin and arguments:
        return f"{type_name(origin)}[{', '.join(map(type_name, arguments))}]"
    return str(getattr(annotation, "__name__", annotation))
