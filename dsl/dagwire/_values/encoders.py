"""Building, from a type, the function that checks a value against it and gives plain JSON.

msgspec encodes by a value's own class and checks nothing: it would write a str where an int was
declared, and NaN as null. So it describes the type and decodes, and the encoding walk is ours.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from enum import Enum
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect as info

from dagwire._values import containers
from dagwire._values.custom import REGISTERED, conversion_for
from dagwire._values.mismatch import UnsupportedTypeError, ValueMismatchError, expected
from dagwire._values.restoring import has_post_init
from dagwire._values.scalars import SCALARS, Encoder, from_numpy, instance_of
from dagwire._values.types import class_of, is_pydantic_model, type_name

_BY_INFO = {kind: encoder for _, kind, encoder in SCALARS}
_NAMES = {kind: type_name(cls) for cls, kind, _ in SCALARS}
_JSON_SCALARS = (info.BoolType, info.LiteralType, info.IntType, info.FloatType, info.StrType)
_KEYS = (
    *(info.StrType, info.IntType, info.FloatType, info.EnumType, info.LiteralType, info.AnyType),
    *(info.UUIDType, info.DateTimeType, info.DateType, info.TimeType, info.TimeDeltaType),
    *(info.DecimalType, info.BytesType, info.CustomType),
)
_CONSTRAINTS = ("gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "pattern", "tz")


class EncoderBuilder:
    def __init__(self) -> None:
        self.shares_input = False
        """Decoding hands back part of its input, which the task could then change."""
        self.has_constraints = False
        """Only decoding can tell whether a value fits."""
        self.has_post_init = False
        self._records: dict[int, Encoder] = {}

    def build(self, kind: info.Type) -> Encoder:
        if any(getattr(kind, name, None) is not None for name in _CONSTRAINTS):
            self.has_constraints = True
        if type(kind) in _BY_INFO:
            return _BY_INFO[type(kind)]
        match kind:
            case info.Metadata():
                return self.build(kind.type)
            case info.AnyType():
                self.shares_input = True
                return encode_any
            case info.EnumType():
                return _enum_encoder(kind.cls)
            case info.LiteralType():
                return _literal_encoder(kind.values)
            case info.UnionType():
                return self._union(kind)
            case info.ListType():  # Also Sequence and Collection.
                item = self.build(kind.item_type)
                return containers.sequence_encoder(
                    "list", item, (list, Sequence, AbstractSet, ValuesView)
                )
            case info.VarTupleType():
                return containers.sequence_encoder("tuple", self.build(kind.item_type), (tuple,))
            case info.SetType() | info.FrozenSetType():
                item = self.build(kind.item_type)
                return containers.sequence_encoder("set", item, (AbstractSet,))
            case info.TupleType():
                items = list(map(self.build, kind.item_types))
                return containers.tuple_encoder("tuple", tuple, items)
            case info.DictType():
                if not isinstance(_plain_kind(kind.key_type), _KEYS):
                    raise UnsupportedTypeError("JSON keys are text, so a key must be one scalar")
                key = self.build(kind.key_type)
                return containers.dict_encoder(key, self.build(kind.value_type))
            case (
                info.DataclassType()
                | info.StructType()
                | info.TypedDictType()
                | info.NamedTupleType()
            ):
                return self._once(kind)
            case info.CustomType():
                return self._custom(class_of(kind.cls))
        raise UnsupportedTypeError(f"{type(kind).__name__.removesuffix('Type')} has no JSON form")

    def _union(self, kind: info.UnionType) -> Encoder:
        kinds = [k for k in kind.types if not isinstance(k, info.NoneType)]
        if len(kinds) == 1:
            inner = self.build(kinds[0])
            return lambda value, depth: None if value is None else inner(value, depth)
        if all(isinstance(_plain_kind(k), _JSON_SCALARS) for k in kinds):
            kinds.sort(key=lambda k: _JSON_SCALARS.index(type(_plain_kind(k))))
        elif all(isinstance(k, info.StructType) and k.tag is not None for k in kinds):
            kinds.sort(key=lambda k: -len(class_of(k.cls).__mro__))  # type: ignore[attr-defined]
        else:
            raise UnsupportedTypeError(
                "JSON could not say which member of the union a value is; a union must be "
                "`T | None`, JSON scalars, or tagged msgspec Structs"
            )
        if kind.includes_none:
            kinds.append(info.NoneType())
        name = " | ".join(map(_name_of, kinds))
        return containers.union_encoder(name, list(map(self.build, kinds)))

    def _once(
        self, kind: info.DataclassType | info.StructType | info.TypedDictType | info.NamedTupleType
    ) -> Encoder:
        """A record may contain itself: until it is built, a stand-in forwards to it."""
        key, records = id(kind), self._records
        if key not in records:
            records[key] = lambda value, depth: records[key](value, depth)
            fields = [(f.name, f.encode_name, self.build(f.type)) for f in kind.fields]
            cls = class_of(kind.cls)
            if hasattr(cls, "__dagwire_secret__"):
                fix = "pass its id, and call client.get_connection() in the task that needs it"
                raise UnsupportedTypeError(f"a {cls.__name__} holds secrets", fix)
            self.has_post_init |= has_post_init(cls)
            if isinstance(kind, info.TypedDictType):
                required = [field.name for field in kind.fields if field.required]
                by_name = {name: encoder for name, _, encoder in fields}
                records[key] = containers.typed_dict_encoder(cls.__name__, by_name, required)
            elif isinstance(kind, info.NamedTupleType):
                records[key] = containers.tuple_encoder(cls.__name__, cls, [f[2] for f in fields])
            elif isinstance(kind, info.StructType):
                records[key] = _struct_encoder(kind, containers.record_encoder(cls, fields))
            else:
                records[key] = containers.record_encoder(cls, fields)
        return records[key]

    def _custom(self, cls: Any) -> Encoder:
        self.shares_input = True
        if cls is object:
            return encode_any
        conversion = conversion_for(cls)
        if conversion is None:
            bases = [type_name(base) for base, *_ in SCALARS if base in getattr(cls, "__mro__", ())]
            other = bases[0] if bases else "a dataclass or another supported type"
            fix = f"declare it as {other}, or teach dagwire this class with register_codec()"
            raise UnsupportedTypeError(f"{type_name(cls)} has no JSON form", fix)
        self.has_constraints |= is_pydantic_model(cls)
        name = type_name(cls)
        return lambda value, depth: encode_any(
            conversion.encode(instance_of(cls, name, value)), containers.deeper(depth)
        )


def _plain_kind(kind: info.Type) -> info.Type:
    return kind.type if isinstance(kind, info.Metadata) else kind


def _name_of(kind: info.Type) -> str:
    kind = _plain_kind(kind)
    if isinstance(kind, info.LiteralType):
        return " | ".join(map(repr, kind.values))
    return type_name(kind.cls) if isinstance(kind, info.StructType) else _NAMES[type(kind)]


def _struct_encoder(kind: info.StructType, fields: Encoder) -> Encoder:
    tag = {} if kind.tag is None else {kind.tag_field: kind.tag}
    if kind.array_like:
        return lambda value, depth: [*tag.values(), *fields(value, depth).values()]
    return (lambda value, depth: tag | fields(value, depth)) if tag else fields


def _enum_encoder(cls: type[Enum]) -> Encoder:
    return lambda value, depth: encode_any(instance_of(cls, cls.__name__, value).value, depth)


def _literal_encoder(values: Sequence[object]) -> Encoder:
    allowed = {(type(value), value) for value in values}

    def encode(value: Any, depth: int) -> Any:
        value = from_numpy(value)
        if isinstance(value, int | str | None) and (type(value), value) in allowed:
            return value
        raise expected(f"one of {', '.join(map(repr, values))}", value)

    return encode


def encode_any(value: Any, depth: int) -> Any:
    """With no declared type, a value is encoded by its own class."""
    return encoder_for_class(type(value))(value, depth)  # type: ignore[arg-type]


@cache
def encoder_for_class(cls: type[Any]) -> Encoder:
    for base in cls.__mro__:
        if base in REGISTERED:
            return EncoderBuilder().build(info.CustomType(base))
    if issubclass(cls, Enum):
        return _enum_encoder(cls)
    for scalar, _, encoder in SCALARS:
        if issubclass(cls, scalar):
            return encoder
    if conversion_for(cls):
        return EncoderBuilder().build(info.CustomType(cls))
    if issubclass(cls, Mapping):
        return containers.dict_encoder(encode_any, encode_any)
    if issubclass(cls, Sequence | AbstractSet):
        return containers.sequence_encoder("list", encode_any, (cls,))
    if issubclass(cls, msgspec.Struct):
        return EncoderBuilder().build(info.type_info(cls))
    if hasattr(cls, "__dataclass_fields__") or hasattr(cls, "__attrs_attrs__"):
        fields = getattr(cls, "__attrs_attrs__", None) or dataclasses.fields(cls)
        return containers.record_encoder(cls, [(f.name, f.name, encode_any) for f in fields])
    return _encode_unknown


def _encode_unknown(value: Any, depth: int) -> Any:
    converted = from_numpy(value)
    if type(converted) is type(value):
        raise ValueMismatchError(f"a value of type {type(value).__name__} has no JSON form")
    return encode_any(converted, depth)
