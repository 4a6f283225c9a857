"""The forms of lists, tuples, sets and dicts, given the forms of what they hold."""

from __future__ import annotations

import sys
from collections import Counter, OrderedDict, UserString, defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from contextlib import suppress
from decimal import Decimal
from itertools import repeat
from typing import Any

import msgspec

from dagwire._values.class_names import class_named, name_of
from dagwire._values.form import Form, Sending, deeper
from dagwire._values.mismatch import LimitError, ValueMismatchError, expected, expected_json
from dagwire._values.notes import NOTE_KEY, Note, split_note, with_note, without_notes
from dagwire._values.sameness import is_kept, is_same
from dagwire._values.scalars import STR
from dagwire._values.subclasses import in_its_class, with_class, would_lose_class

_LONG_LIST = 32
SEQUENCE_CLASSES: dict[str, type] = {c.__name__: c for c in (list, tuple, set, frozenset, deque)}
_DICT_CLASSES: dict[str, type] = {"OrderedDict": OrderedDict, "Counter": Counter}
_DEFAULT_FACTORIES: dict[str, type] = {
    c.__name__: c for c in (list, set, dict, int, float, str, bool, tuple, Decimal, Counter, deque)
}
NOT_ITEMS = (str, bytes, memoryview, UserString)
"""These are sequences too, but nobody means them as a list."""


def _encode_items(values: Any, forms: Iterable[Form], sending: Sending, depth: int) -> list[Any]:
    depth = deeper(depth)
    sending.spend(2 * len(values))
    encoded: list[Any] = []
    try:
        for value, form in zip(values, forms, strict=False):
            encoded.append(form.encode(value, sending, depth))
    except ValueMismatchError as error:
        raise error.inside(f"[{len(encoded)}]") from None
    return encoded


def _decode_items(items: Any, forms: Iterable[Form]) -> list[Any]:
    if type(items) is not list:
        raise expected_json("array", items)
    values: list[Any] = []
    try:
        for item, form in zip(items, forms, strict=False):
            values.append(item if type(item) is form.reads_as_is else form.decode(item))
    except ValueMismatchError as error:
        raise error.inside(f"[{len(values)}]") from None
    return values


def in_stable_order(encoded: list[Any]) -> list[Any]:
    """Return a set's items in an order that does not depend on the hash seed."""
    try:
        return sorted(encoded)
    except TypeError:
        return sorted(encoded, key=msgspec.json.encode)


class SequenceForm(Form):
    """Any number of items of one type. `declared` is a class such as `list` or `Sequence`."""

    json_kinds = (list,)

    def __init__(self, declared: Any, item: Form) -> None:
        self._declared, self._item = declared, item
        self.is_abstract = declared not in SEQUENCE_CLASSES.values()
        self._cls = declared
        if self.is_abstract:
            self._cls = set if issubclass(declared, AbstractSet) else list
        self.name = "set" if self._cls is frozenset else self._cls.__name__
        accepted: dict[str, tuple[type, ...]] = {
            "list": (list, Sequence, AbstractSet, ValuesView),
            "set": (set, frozenset, AbstractSet),
        }
        self._accepted = accepted.get(self.name, (declared,))
        self.classes = (declared,)

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if not isinstance(value, self._accepted) or isinstance(value, NOT_ITEMS):
            raise expected(self.name, value)
        encoded = None
        if type(value) is list and len(value) >= _LONG_LIST:
            encoded = self._item.encode_all(value, sending)
        if encoded is None:
            encoded = _encode_items(value, repeat(self._item), sending, depth)
        if type(value) is list:
            return encoded
        if self._cls is deque and value.maxlen is not None:
            raise ValueMismatchError(
                "this deque would lose its maxlen; copy it into a deque with none"
            )
        if isinstance(value, AbstractSet):
            encoded = in_stable_order(encoded)
        for name, base in SEQUENCE_CLASSES.items() if self.is_abstract else ():
            if base is not self._cls and isinstance(value, base):
                return with_class(with_note(encoded, {"container": name}), value, base, sending)
        return with_class(encoded, value, self._cls, sending)

    def decode(self, encoded: Any) -> Any:
        items, note = split_note(encoded)
        is_long = type(items) is list and len(items) >= _LONG_LIST
        values = self._item.decode_all(items) if is_long else None
        if values is None:
            values = _decode_items(items, repeat(self._item))
        cls = SEQUENCE_CLASSES.get(note.get("container", ""), self._cls)
        try:
            cls = cls if issubclass(cls, self._declared) else self._cls
            return in_its_class(values if cls is list else cls(values), encoded)
        except TypeError:
            raise ValueMismatchError("a set cannot hold these items: they have no hash") from None


class TupleForm(Form):
    """A tuple with one type for each place."""

    name, classes, json_kinds = "tuple", (tuple,), (list,)

    def __init__(self, items: Sequence[Form]) -> None:
        self._items = items

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if not isinstance(value, tuple):
            raise expected("tuple", value)
        encoded = _encode_items(self._of_right_length(value), self._items, sending, depth)
        return with_class(encoded, value, tuple, sending)

    def decode(self, encoded: Any) -> Any:
        items = split_note(encoded)[0]
        values = _decode_items(items, self._items)
        self._of_right_length(items)
        return in_its_class(tuple(values), encoded)

    def _of_right_length(self, items: Collection[Any]) -> Collection[Any]:
        if len(items) != len(self._items):
            message = f"expected {len(self._items)} items, got {len(items)}"
            raise ValueMismatchError(message, wrong_type=True)
        return items


class DictForm(Form):
    """A mapping. A TypedDict is one whose `fields` have forms of their own."""

    name, classes, json_kinds = "dict", (dict, Mapping), (dict,)

    def __init__(self, key: Form, item: Form, typed_dict: Any = None) -> None:
        self._key, self._item = key, item
        self.fields: dict[str, Form] = {}
        self.required: Sequence[str] = ()
        if typed_dict:
            self.name = typed_dict.__name__

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is not dict and not isinstance(value, Mapping):
            raise expected(self.name, value)
        for name in self.required:
            if name not in value:
                raise ValueMismatchError(f"{self.name} needs the key {name!r}", wrong_type=True)
        depth, fields, item = deeper(depth), self.fields, self._item
        takes_text = self._key is STR or self._key.name == "Any"
        encoded: dict[str, Any] = {}
        exact_keys: dict[str, Any] = {}
        for key, inner in value.items():
            is_text = takes_text and type(key) is str
            text = key if is_text else self._key_text(key, exact_keys, sending, depth)
            try:
                encoded[text] = fields.get(text, item).encode(inner, sending, depth)
            except ValueMismatchError as error:
                raise error.inside(f".{key}" if text in fields else f"[{key!r}]") from None
        sending.spend(sum(map(len, encoded)) + 4 * len(encoded))
        if len(encoded) < len(value):
            raise ValueMismatchError("two keys of this dict are the same as JSON text")
        if NOTE_KEY in encoded:
            raise ValueMismatchError(f"the key {NOTE_KEY!r} is reserved for dagwire")
        if exact_keys:
            encoded = with_note(encoded, {"keys": exact_keys})
        if type(value) is dict:
            return encoded
        note = _dict_class_note(value)
        if not note and sending.subclasses != "widen" and is_kept(type(value)):
            raise would_lose_class(value, dict)
        return with_note(encoded, note)

    def _key_text(self, key: Any, exact_keys: dict[str, Any], sending: Sending, depth: int) -> str:
        """Return a key as text. If that would read back as another key, add it to `exact_keys`."""
        try:
            encoded = self._key.encode(key, sending, depth)
            plain = without_notes(encoded)
            if type(plain) not in (str, int, float):
                raise expected("text or a number", key)
            text = plain if type(plain) is str else repr(plain)
            if plain is not encoded or not is_same(self._key.decode(plain), self._key_from(text)):
                exact_keys[text] = encoded
            return text
        except LimitError:
            raise
        except ValueMismatchError as error:
            message = f"a dict key does not fit: {error}"
            raise ValueMismatchError(message, wrong_type=error.wrong_type) from None

    def _key_from(self, text: str) -> Any:
        try:
            return self._key.decode(text)
        except ValueMismatchError:
            with suppress(msgspec.MsgspecError, ValueMismatchError):
                return self._key.decode(msgspec.json.decode(text, type=int | float))
            raise

    def decode(self, encoded: Any) -> Any:
        plain, note = split_note(encoded)
        if type(plain) is not dict:
            raise expected_json("object", plain)
        for name in self.required:
            if name not in plain:
                raise ValueMismatchError(f"object missing required field `{name}`")
        fields, item, exact_keys = self.fields, self._item, note.get("keys", ())
        takes_text = self._key is STR or self._key.name == "Any"
        values = {}
        for text, inner in plain.items():
            form = fields.get(text, item)
            try:
                # A reader that asks for text gets text, whatever kind of key was sent.
                if text in exact_keys and (self._key is not STR or _is_text(exact_keys[text])):
                    key = self._key.decode(exact_keys[text])
                else:
                    key = text if takes_text else self._key_from(text)
                values[key] = inner if type(inner) is form.reads_as_is else form.decode(inner)
            except ValueMismatchError as error:
                # Stored JSON may be a Variable's, so its keys are not quoted.
                raise error.inside(f".{text}" if text in fields else "[...]") from None
        return _in_dict_class(values, note) if note else values


def _is_text(encoded: Any) -> bool:
    return type(without_notes(encoded)) is str


def _is_standard(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in sys.stdlib_module_names


def _dict_class_note(value: Any) -> Note:
    if type(value) in _DICT_CLASSES.values():
        return {"container": type(value).__name__}
    if type(value) is defaultdict and value.default_factory in _DEFAULT_FACTORIES.values():
        return {"default": value.default_factory.__name__}  # type: ignore[union-attr]
    cls: Any = type(value)
    if not _is_standard(cls):
        with suppress(Exception):  # A database's row, say, cannot be made from a dict.
            if is_same(value, cls(dict(value))):
                return {"mapping": name_of(cls)}
    return {}


def _in_dict_class(values: dict[Any, Any], note: Note) -> Any:
    cls = class_named(note["mapping"]) if "mapping" in note else dict
    if issubclass(cls, Mapping) and not _is_standard(cls):
        return cls(values)  # type: ignore[call-arg]
    if "default" in note:
        return defaultdict(_DEFAULT_FACTORIES[note["default"]], values)
    return _DICT_CLASSES.get(note.get("container", ""), dict)(values)
