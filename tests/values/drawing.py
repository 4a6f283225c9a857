"""Random types, each with a value, from a seed. Every process draws the same for the same seed."""

import abc
import dataclasses
import enum
import functools
import random
import types
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar, Union
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import msgspec
import pydantic
from typing_extensions import TypedDict

T = TypeVar("T")
BERLIN = ZoneInfo("Europe/Berlin")
KEYS = ["zurich", "b", "a", "amsterdam", "é", "10", "9", "", "n\0l", "value", "__classname__"]
SCALARS = {
    int: [0, 1, -7, 10**17, 2**63 - 1, 2**63, 2**64 - 1, -(2**63)],
    float: [0.0, -0.0, 1.0, 0.1, 1e15, 1e16, 1.2345678901234567e18, 6.02e23, -1.7e308, 5e-324],
    str: ["", "plain", "a\0b", "\ufffd", "1", "2026-01-02", "6.02e+23", '"__dagwire__":', "ü😀"],
    bool: [True, False],
    bytes: [b"", b"\0\xff"],
    Decimal: [Decimal("1.10"), Decimal("-0"), Decimal("12345678901234567.89"), Decimal("1E+30")],
    date: [date(2026, 1, 2), date.min],
    datetime: [
        datetime(2026, 1, 2, 3, 4, 5, 6),
        datetime(2026, 1, 2, tzinfo=UTC),
        datetime(2026, 1, 2, tzinfo=timezone(timedelta(hours=5, minutes=30))),
        datetime(2026, 7, 1, 12, tzinfo=BERLIN),
        datetime(2026, 10, 25, 2, 30, tzinfo=BERLIN, fold=1),
    ],
    time: [time(1, 2, 3), time(0, 0)],
    timedelta: [timedelta(0), timedelta(days=-1, microseconds=3)],
    UUID: [UUID(int=7)],
    Path: [Path("a/b.json")],
}
LIBRARIES = ["dataclass", "attrs", "struct", "pydantic"]


class Drawn(NamedTuple):
    annotation: Any
    make: Any
    """Gives a new random value of the type."""


def fingerprint(value):
    """Everything that a task could notice about a value, as text."""
    name = type(value).__name__.partition("[")[0]
    if isinstance(value, Mapping):
        parts = [f"{fingerprint(key)}: {fingerprint(item)}" for key, item in value.items()]
    elif isinstance(value, set | frozenset):
        parts = sorted(map(fingerprint, value))
    elif isinstance(value, list | tuple):
        parts = map(fingerprint, value)
    elif isinstance(value, pydantic.BaseModel):
        state = vars(value), value.model_fields_set, value.model_extra, value.__pydantic_private__
        parts = map(fingerprint, state)
    elif isinstance(value, msgspec.Struct):
        parts = [fingerprint(msgspec.structs.asdict(value))]
    elif attrs.has(type(value)):
        parts = [fingerprint(attrs.asdict(value, recurse=False))]
    elif dataclasses.is_dataclass(value):
        parts = [fingerprint(dict(sorted(vars(value).items())))]
    else:
        return repr(value)
    return f"{name}({', '.join(parts)})"


@functools.cache
def case(seed):
    """Return an annotation, and a value of that type."""
    drawn = _Drawer(seed).any_type(3)
    return drawn.annotation, drawn.make()


def _scale(record):
    """What a validator must not do twice."""
    if isinstance(record, msgspec.Struct):
        msgspec.structs.force_setattr(record, "cents", record.cents * 100)
    else:
        object.__setattr__(record, "cents", record.cents * 100)
    if dataclasses.is_dataclass(record):
        object.__setattr__(record, "label", f"{record.cents}c")
        object.__setattr__(record, "_digits", len(str(record.cents)))


class _Drawer:
    def __init__(self, seed):
        self.random, self._seed, self._count = random.Random(seed), seed, 0

    def _name(self):
        self._count += 1
        return f"Drawn{self._seed}_{self._count}"

    def _published(self, cls):
        cls.__module__, globals()[cls.__name__] = __name__, cls
        return cls

    def _some(self, drawn):
        return [drawn.make() for _ in range(self.random.choice([0, 1, 2, 2, 3]))]

    def any_type(self, depth):
        kinds = [self.scalar, self.enum]
        if depth:
            kinds += [self.sequence, self.set, self.tuple, self.mapping, self.union, self.untyped]
            kinds += [self.record] * 3 + [self.family, self.generic, self.named, self.discriminated]
        return self.random.choice(kinds[:1] * 2 + kinds)(depth - 1)

    def scalar(self, depth=0):
        cls = self.random.choice([*SCALARS, int, float, str])
        return Drawn(cls, lambda: self.random.choice(SCALARS[cls]))

    def enum(self, depth):
        values = self.random.choice([["a", "b"], [1, 2]])
        if self.random.random() < 0.3:
            return Drawn(Literal[tuple(values)], lambda: self.random.choice(values))
        cls = self._published(enum.Enum(self._name(), dict(zip("XY", values, strict=True))))
        return Drawn(cls, lambda: self.random.choice(list(cls)))

    def sequence(self, depth):
        item = self.any_type(depth)
        annotation, classes = self.random.choice(
            [
                (list[item.annotation], [list]),
                (tuple[item.annotation, ...], [tuple]),
                (Sequence[item.annotation], [list, tuple]),
            ]
        )
        return Drawn(annotation, lambda: self.random.choice(classes)(self._some(item)))

    def set(self, depth):
        item = self.scalar()
        if self.random.random() < 0.6:
            item = self._instances(*self._class(self.random.choice(LIBRARIES), {"only": item}))
        cls = self.random.choice([set, frozenset])
        return Drawn(cls[item.annotation], lambda: cls(self._some(item)))

    def tuple(self, depth):
        items = [self.any_type(depth) for _ in range(2)]
        return Drawn(tuple[*(i.annotation for i in items)], lambda: tuple(i.make() for i in items))

    def mapping(self, depth):
        item = self.any_type(depth)
        key, keys = self.random.choice(
            [(str, KEYS)] * 3
            + [(int, [10, 9, -1]), (int | str, [1, "2", "a"]), (Any, [1, "2", date.min, 0.5])]
            + [(cls, SCALARS[cls][1:]) for cls in (datetime, float)]
        )

        def make():
            chosen = self.random.sample(keys, self.random.randint(0, 3))
            cls = self.random.choice([dict] * 5 + [OrderedDict, Counter, defaultdict])
            items = {name: item.make() for name in chosen}
            return defaultdict(list, items) if cls is defaultdict else cls(items)

        return Drawn(self.random.choice([dict, Mapping])[key, item.annotation], make)

    def union(self, depth):
        members = [self.any_type(depth) for _ in range(self.random.randint(1, 3))]
        if self.random.random() < 0.4:  # Records whose JSON is the same.
            fields = {"same": self.any_type(depth)}
            libraries = self.random.choices(LIBRARIES, k=2)
            members = [self._instances(*self._class(library, fields)) for library in libraries]
        if self.random.random() < 0.5:
            members.append(Drawn(None, lambda: None))
        annotation = Union[*(member.annotation for member in members)]
        return Drawn(annotation, lambda: self.random.choice(members).make())

    def untyped(self, depth):
        return Drawn(Any, self.any_type(depth).make)

    def _fields(self, depth, prefix="f"):
        names = self.random.sample(["long_name", "z", "a"], self.random.randint(1, 2))
        return {f"{prefix}_{name}": self.any_type(depth) for name in names}

    def record(self, depth):
        return self._instances(*self._class(self.random.choice(LIBRARIES), self._fields(depth)))

    def family(self, depth):
        library = self.random.choice(LIBRARIES)
        is_abstract = library != "struct" and self.random.random() < 0.3
        base, inherited = self._class(library, self._fields(depth), is_abstract=is_abstract)
        members = [] if is_abstract else [self._instances(base, inherited)]
        for own in ({}, self._fields(depth, "own")):
            cls, fields = self._class(library, own, base)
            members.append(self._instances(cls, inherited | fields))
        return Drawn(base, lambda: self.random.choice(members).make())

    def generic(self, depth):
        item = self.any_type(depth)
        library = self.random.choice(LIBRARIES)
        cls, fields = self._class(library, {"item": Drawn(T, item.make)}, is_generic=True)
        return Drawn(cls[item.annotation], self._instances(cls, fields).make)

    def named(self, depth):
        fields = self._fields(depth)
        annotations = {name: field.annotation for name, field in fields.items()}
        if self.random.random() < 0.5:
            cls = self._published(NamedTuple(self._name(), annotations.items()))
            return self._instances(cls, fields)
        cls = self._published(TypedDict(self._name(), annotations))
        extra = {"extra": self.scalar()} if self.random.random() < 0.5 else {}
        return Drawn(cls, self._instances(dict, fields | extra).make)

    def discriminated(self, depth):
        members = []
        for tag in ("paid", "refunded"):
            fields = {"kind": Drawn(Literal[tag], lambda tag=tag: tag), **self._fields(depth)}
            members.append(self._instances(*self._class("pydantic", fields)))
        either = members[0].annotation | members[1].annotation
        annotation = Annotated[either, pydantic.Field(discriminator="kind")]
        return Drawn(annotation, lambda: self.random.choice(members).make())

    def _instances(self, cls, fields):
        def make():
            given = [name for name in fields if name != "note" or self.random.random() < 0.5]
            return cls(**{name: fields[name].make() for name in given})

        return Drawn(cls, make)

    def _class(self, library, fields, base=None, is_abstract=False, is_generic=False):
        """Return a new record class, and the fields that it adds to `base`."""
        fields, body, options = dict(fields), {"__module__": __name__}, {}
        if base is None and self.random.random() < 0.5:
            fields["cents"] = Drawn(int, lambda: self.random.randint(1, 9))
            if library == "pydantic":
                scale = pydantic.field_validator("cents")(lambda cents: cents * 100)
                body["scale"] = scale
            else:
                body["__attrs_post_init__" if library == "attrs" else "__post_init__"] = _scale
        if base is None and self.random.random() < 0.4:
            fields["note"], body["note"] = Drawn(str, lambda: "given"), "default"
        body["__annotations__"] = {name: field.annotation for name, field in fields.items()}
        if is_abstract or base:
            body["act"] = abc.abstractmethod(lambda self: 1) if is_abstract else lambda self: 2
        root = {"struct": msgspec.Struct, "pydantic": pydantic.BaseModel}.get(library)
        bases = [cls for cls in (base or root, is_abstract and abc.ABC) if cls]
        bases += [Generic[T]] if is_generic else []
        if library == "pydantic":
            options = {"frozen": True, "arbitrary_types_allowed": True}
            options |= {"ser_json_bytes": "base64", "val_json_bytes": "base64"}
        elif library == "struct" and base is None:
            styles = [{}, {"tag": True}, {"rename": "camel"}, {"array_like": True}]
            options = {"frozen": True, **self.random.choice(styles)}
        options |= {"kw_only": True} if library == "struct" else {}
        cls = types.new_class(self._name(), tuple(bases), options, lambda ns: ns.update(body))
        if library == "dataclass":
            cls = dataclasses.dataclass(cls, frozen=True, kw_only=True)
        elif library == "attrs":
            cls = attrs.frozen(cls, kw_only=True)
        return self._published(cls), fields
