"""Reads type annotations."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NewType, TypeVar, get_args, get_origin

import msgspec

Encoded = NewType("Encoded", object)
"""Declares a value that is encoded already. A task that only passes values on takes this type."""

_QUALIFIERS = ("Final", "ClassVar", "Required", "NotRequired", "ReadOnly")


def bare(annotation: Any) -> Any:
    """Return the type itself, without `Annotated` or a `type` statement's alias around it."""
    while type(annotation) is not type:  # Most annotations are a plain class.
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
    return annotation


def marks_of(annotation: Any) -> tuple[object, ...]:
    """Return what `Annotated` says about the type itself, inside its aliases too."""
    if get_origin(annotation) is Annotated:
        return (*marks_of(annotation.__origin__), *annotation.__metadata__)
    alias = get_origin(annotation) or annotation
    return marks_of(alias.__value__) if type(alias).__name__ == "TypeAliasType" else ()


def substituted(annotation: Any, variables: dict[Any, Any]) -> Any:
    """Return the annotation with its type variables filled in. One that is not given is Any."""
    if isinstance(annotation, TypeVar):
        return variables.get(annotation, Any)
    free = get_origin(annotation) and getattr(annotation, "__parameters__", ())
    return annotation[tuple(variables.get(name, Any) for name in free)] if free else annotation


def class_of(annotation: Any) -> Any:
    """Return the class of a type without its arguments, such as `list` for `list[int]`."""
    annotation = bare(annotation)
    return get_origin(annotation) or annotation


def is_union(annotation: Any) -> bool:
    """Return whether the annotation is a union of types."""
    annotation = bare(annotation)
    return type(annotation) is not type and get_origin(annotation) in (typing.Union, UnionType)


def written_members(annotation: Any) -> list[Any]:
    """Return a union's members, each with its `Annotated`. Another type is its only member."""
    if not is_union(annotation):
        return [annotation]
    return [one for argument in get_args(bare(annotation)) for one in written_members(argument)]


def members(annotation: Any) -> list[Any]:
    """Return a union's bare members. Another type is its only member."""
    return list(map(bare, written_members(annotation)))


def identity_of(annotation: Any) -> object:
    """Return a dict key for the annotation, even if it is Annotated with something unhashable."""
    try:
        hash(annotation)
    except TypeError:
        return repr(annotation)
    return annotation


def is_open_tuple(annotation: Any) -> bool:
    """Return whether a tuple type has any number of items."""
    return annotation in (tuple, typing.Tuple) or get_args(annotation)[-1:] == (...,)  # noqa: UP006


def is_anything(annotation: Any) -> bool:
    """Return whether the annotation admits every value."""
    return bare(annotation) in (Any, object)


def admits_none(annotation: Any) -> bool:
    """Return whether None is a value of this type."""
    return any(
        member in (NoneType, Any, object)
        or (get_origin(member) is Literal and None in get_args(member))
        for member in members(annotation)
    )


def without_none(annotation: Any) -> list[Any]:
    """Return the members of a type, other than None."""
    return [member for member in members(annotation) if member is not NoneType]


def is_typed_dict(cls: Any) -> bool:
    """Return whether `cls` is a TypedDict."""
    # typing.is_typeddict misses the ones from typing_extensions.
    return isinstance(cls, type) and issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def is_pydantic_model(cls: Any) -> bool:
    """Return whether `cls` is a model of pydantic 2."""
    return isinstance(cls, type) and hasattr(cls, "model_validate_json")


def model_origin(cls: Any) -> Any:
    """Return `Page` for pydantic's class `Page[int]`, and any other class as it is."""
    generic = getattr(cls, "__pydantic_generic_metadata__", None)
    return (generic and generic["origin"]) or cls


def is_record(cls: Any) -> bool:
    """Return whether `cls` is a dataclass, an attrs class, a msgspec Struct or a NamedTuple."""
    return isinstance(cls, type) and (
        hasattr(cls, "__dataclass_fields__")
        or hasattr(cls, "__attrs_attrs__")
        or issubclass(cls, msgspec.Struct)
        or (issubclass(cls, tuple) and hasattr(cls, "_field_defaults"))
    )


def field_types(annotation: Any, *, with_marks: bool = False) -> dict[str, Any]:
    """Return the annotated attributes of a record class, with its type arguments filled in.

    `with_marks` keeps each `Annotated`.
    """
    cls = class_of(annotation)
    if is_pydantic_model(cls):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    variables: dict[str, dict[Any, Any]] = {}
    for base, given in _generic_bases(bare(annotation)):
        # A TypedDict repeats its bases' annotations, so there the last base is the one to declare.
        for name in inspect.get_annotations(base):
            if name not in variables or is_typed_dict(base):
                variables[name] = given
    return {
        name: substituted(_unqualified(hint), variables.get(name, {}))
        for name, hint in typing.get_type_hints(cls, include_extras=with_marks).items()
    }


def _generic_bases(annotation: Any) -> Iterator[tuple[type, dict[Any, Any]]]:
    """Yield a class and then its bases, each with the values of its type variables."""
    cls: Any = get_origin(annotation) or annotation
    if cls not in (typing.Generic, typing.Protocol) and isinstance(cls, type):
        parameters = getattr(cls, "__parameters__", ())
        given = {p: p.__bound__ for p in parameters if isinstance(getattr(p, "__bound__", 0), type)}
        given.update(zip(parameters, get_args(annotation), strict=False))
        yield cls, given
        for base in vars(cls).get("__orig_bases__", cls.__bases__):
            if get_origin(base) not in (typing.Generic, typing.Protocol):
                yield from _generic_bases(substituted(base, given))


def _qualifier(hint: Any) -> str | None:
    inner = hint.__origin__ if get_origin(hint) is Annotated else hint
    name = getattr(get_origin(inner), "_name", None)
    return name if name in _QUALIFIERS else None


def _unqualified(hint: Any) -> Any:
    if not _qualifier(hint):
        return Any if hint is typing.Final else hint
    if get_origin(hint) is Annotated:
        return Annotated[(_unqualified(hint.__origin__), *hint.__metadata__)]
    return _unqualified(get_args(hint)[0])


def required_keys(typed_dict: Any) -> list[str]:
    """Return the keys that a TypedDict must have.

    `__required_keys__` alone is wrong under `from __future__ import annotations`.
    """
    return [
        name
        for name, hint in typing.get_type_hints(typed_dict, include_extras=True).items()
        if _qualifier(hint) == "Required"
        or (name in typed_dict.__required_keys__ and _qualifier(hint) != "NotRequired")
    ]


def mentioned(annotation: Any) -> Iterator[Any]:
    """Yield every class or type variable written in the annotation."""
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
    """Return the type as the user would write it."""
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
