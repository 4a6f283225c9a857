"""What differs between the libraries that define records: their fields, and how one is made."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import msgspec
from msgspec import UNSET

from dagwire._values.mismatch import ValueMismatchError, expected_json

Default: TypeAlias = Callable[[], Any] | None
_set_attribute = object.__setattr__


def record_kind(cls: Any) -> RecordKind:
    """Return the description of a class for which `is_record` is true."""
    if issubclass(cls, msgspec.Struct):
        return _Struct(cls)
    if issubclass(cls, tuple):
        return _NamedTuple(cls)
    return _Attrs(cls) if hasattr(cls, "__attrs_attrs__") else RecordKind(cls)


def _constant(value: object) -> Default:
    return lambda: value


class RecordKind:
    """Lists a dataclass's fields and makes its instances. Subclasses do so for other libraries."""

    is_array = False
    forbids_unknown = False
    keeps_given_fields = True
    """Whether JSON from outside gives the fields' final values, whatever the validators do."""
    tag: tuple[str, object] | None = None
    """The name and the value of the JSON field that says which class this is."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls
        self.is_dataclass = type(self) is RecordKind
        self.has_validators = hasattr(cls, "__post_init__")
        """Whether making an instance runs code of the user's."""

    def fields(self) -> Iterator[tuple[str, str, Default]]:
        """Yield each field's attribute, its name in JSON, and what makes its default."""
        for field in dataclasses.fields(self.cls):
            default = None if field.default is dataclasses.MISSING else _constant(field.default)
            factory = field.default_factory
            yield field.name, field.name, default if factory is dataclasses.MISSING else factory

    def may_be_missing(self, attribute: str) -> bool:
        """Return whether an instance can be without this field."""
        field = self.cls.__dataclass_fields__[attribute]
        return not field.init or field.default is UNSET

    def assemble(self, values: dict[str, Any]) -> Any:
        """Return an instance with these fields, without running any of the class's code."""
        record = object.__new__(self.cls)
        for name, value in values.items():
            _set_attribute(record, name, value)
        return record

    def construct(self, values: dict[str, Any]) -> Any:
        """Return an instance with these fields, on which the class's validators have run."""
        record = self.assemble(values)
        if self.has_validators:
            record.__post_init__()
        return record

    def assign(self, record: Any, name: str, value: object) -> None:
        """Set an attribute, even of a frozen record."""
        _set_attribute(record, name, value)

    def laid_out(self, by_key: dict[str, Any]) -> Any:
        """Return the record's JSON, given that of its fields."""
        tag = dict([self.tag]) if self.tag else {}
        return [*tag.values(), *by_key.values()] if self.is_array else tag | by_key

    def by_key(self, plain: Any, keys: Sequence[str]) -> Any:
        """Return the JSON of the record's fields, given its own. This undoes `laid_out`."""
        keys = [self.tag[0], *keys] if self.tag else keys
        if self.is_array:
            if type(plain) is not list:
                raise expected_json("array", plain)
            if self.forbids_unknown and len(plain) > len(keys):
                raise ValueMismatchError(f"expected {len(keys)} items, got {len(plain)}")
            plain = dict(zip(keys, plain, strict=False))
        if type(plain) is dict:
            if self.tag and plain.get(*self.tag) != self.tag[1]:
                raise ValueMismatchError(f"expected {self.tag[1]!r}").inside(f".{self.tag[0]}")
            if self.forbids_unknown and (unknown := plain.keys() - set(keys)):
                raise ValueMismatchError(f"object contains unknown field `{min(unknown)}`")
        return plain


class _Attrs(RecordKind):
    def __init__(self, cls: Any) -> None:
        super().__init__(cls)
        self._fields = {field.name: field for field in cls.__attrs_attrs__}
        hashing = getattr(cls.__hash__, "__code__", None)
        self._caches_hash = hashing is not None and "_attrs_cached_hash" in hashing.co_names
        self.has_validators = hasattr(cls, "__attrs_post_init__") or any(
            field.validator for field in self._fields.values()
        )

    def fields(self) -> Iterator[tuple[str, str, Default]]:
        for name, field in self._fields.items():
            factory = getattr(field.default, "factory", None)
            if repr(field.default) == "NOTHING" or (factory and field.default.takes_self):
                yield name, name, None
            else:
                yield name, name, factory or _constant(field.default)

    def may_be_missing(self, attribute: str) -> bool:
        return not self._fields[attribute].init

    def assemble(self, values: dict[str, Any]) -> Any:
        record = super().assemble(values)
        if self._caches_hash:
            _set_attribute(record, "_attrs_cached_hash", None)
        return record

    def construct(self, values: dict[str, Any]) -> Any:
        record = self.assemble(values)
        for name, field in self._fields.items():
            if field.validator and name in values:
                field.validator(record, field, values[name])
        if hasattr(record, "__attrs_post_init__"):
            record.__attrs_post_init__()
        return record


class _Struct(RecordKind):
    keeps_given_fields = False

    def __init__(self, cls: Any) -> None:
        super().__init__(cls)
        config = cls.__struct_config__
        self.is_array, self.forbids_unknown = config.array_like, config.forbid_unknown_fields
        self.tag = None if config.tag is None else (config.tag_field, config.tag)

    def fields(self) -> Iterator[tuple[str, str, Default]]:
        names, defaults = self.cls.__struct_fields__, self.cls.__struct_defaults__
        padded = (msgspec.NODEFAULT,) * (len(names) - len(defaults)) + defaults
        for name, key, value in zip(names, self.cls.__struct_encode_fields__, padded, strict=True):
            if value is msgspec.NODEFAULT:
                yield name, key, None
            else:
                is_factory = type(value).__module__.startswith("msgspec") and value is not UNSET
                yield name, key, value.factory if is_factory else _constant(value)

    def may_be_missing(self, attribute: str) -> bool:
        return any(
            name == attribute and default and default() is UNSET
            for name, _, default in self.fields()
        )

    @cached_property
    def _without_post_init(self) -> Any:
        """A subclass that does nothing when it is made. A Struct has no other way to skip that."""
        name = f"{self.cls.__name__}WithoutPostInit"
        return type(self.cls)(name, (self.cls,), {"__post_init__": lambda self: None})

    def assemble(self, values: dict[str, Any]) -> Any:
        if not self.has_validators:
            return self.cls(**values)
        record = self._without_post_init(**values)
        vars(object)["__class__"].__set__(record, self.cls)
        return record

    def construct(self, values: dict[str, Any]) -> Any:
        return self.cls(**values)

    def assign(self, record: Any, name: str, value: object) -> None:
        msgspec.structs.force_setattr(record, name, value)


class _NamedTuple(RecordKind):
    is_array = forbids_unknown = True

    def __init__(self, cls: Any) -> None:
        super().__init__(cls)
        self.has_validators = False

    def fields(self) -> Iterator[tuple[str, str, Default]]:
        defaults = self.cls._field_defaults
        for name in self.cls._fields:
            yield name, name, _constant(defaults[name]) if name in defaults else None

    def may_be_missing(self, attribute: str) -> bool:
        return False

    def assemble(self, values: dict[str, Any]) -> Any:
        return tuple.__new__(self.cls, [values[name] for name in self.cls._fields])
