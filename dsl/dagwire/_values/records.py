"""The forms of dataclasses, attrs classes, msgspec Structs and NamedTuples.

A record that dagwire sent is put together field by field, with none of its own code: that code has
already run. One that comes from outside, as JSON with no note, goes through its validators.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import UNSET

from dagwire._values.attributes import attributes_note, recomputed_names
from dagwire._values.class_names import class_named, name_of
from dagwire._values.flat_records import decode_flat_records, encode_flat_records
from dagwire._values.form import Form, Sending, deeper
from dagwire._values.mismatch import ValueMismatchError, expected, expected_json, refusal
from dagwire._values.notes import NO_NOTE, NOTE_KEY, Note, split_note, with_note
from dagwire._values.sameness import attributes_of, slot_names
from dagwire._values.types import model_origin

if TYPE_CHECKING:
    from dagwire._values.forms import AnyForm
    from dagwire._values.record_kinds import RecordKind


class RecordField(NamedTuple):
    """One field of a record."""

    attribute: str
    key: str
    """Its name in JSON."""
    form: Form
    default: Callable[[], Any] | None


class ClassForm(Form):
    """A class of the user's. An instance of a subclass arrives as that subclass."""

    def __init__(self, cls: Any, any_form: AnyForm) -> None:
        self.name, self.classes = cls.__name__, (cls,)
        self._cls, self._any = cls, any_form

    def _encode_subclass(self, value: Any, sending: Sending, depth: int) -> Any:
        if not isinstance(value, model_origin(self._cls)):
            raise expected(self.name, value)
        cls = model_origin(type(value))
        encoded = self._any.form_of(cls).encode(value, sending, depth)
        return with_note(encoded, {"subclass": name_of(cls)})

    def _subclass_form(self, note: Note) -> Form | None:
        """Return the form of the subclass that `note` names, if it names one."""
        if "subclass" not in note:
            return None
        own = model_origin(self._cls)
        cls = class_named(note["subclass"], own)
        return self._any.form_of(cls) if cls is not own and issubclass(cls, own) else None

    def _is_own(self, note: Note) -> bool:
        """Return whether `note` says that an instance of this class was sent, and so is valid."""
        return bool(note.get("built") == model_origin(self._cls).__name__)

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        return self._encode_subclass(value, sending, depth)

    def decode(self, encoded: Any) -> Any:
        form = self._subclass_form(split_note(encoded)[1])
        if form is None:
            raise ValueMismatchError(f"{self.name} is abstract, and this JSON names no subclass")
        return form.decode(encoded)


class RecordForm(ClassForm):
    """A record class. `kind` knows its library."""

    def __init__(self, kind: RecordKind, any_form: AnyForm) -> None:
        super().__init__(kind.cls, any_form)
        self._kind, self.tag = kind, kind.tag
        self.json_kinds = (list,) if kind.is_array else (dict,)

    def set_fields(self, fields: Sequence[RecordField]) -> None:
        """Finish the form. This is a second step because a record may hold its own type."""
        self._fields = fields
        self._steps: list[tuple[str, str, Form, Any]] = [
            (f.attribute, f.key, f.form, f.form.reads_as_is) for f in fields
        ]
        self._size = sum(len(field.key) + 4 for field in fields) * (not self._kind.is_array)
        self._known = recomputed_names(self._cls) | {field.attribute for field in fields}
        self._has_dict = self._cls.__dictoffset__ != 0
        has_more_slots = not self._known.issuperset(slot_names(self._cls))
        self._may_need_note = self._kind.has_validators or has_more_slots
        self._is_plain_object = not (self._kind.is_array or self.tag or self._kind.forbids_unknown)
        kinds = {attribute: as_is for attribute, _, _, as_is in self._steps}
        is_flat = self._kind.is_dataclass and not self._may_need_note and all(kinds.values())
        self._flat_fields = kinds if is_flat else {}

    def encode_all(self, values: list[Any], sending: Sending) -> list[Any] | None:
        kinds = self._flat_fields
        return encode_flat_records(values, self._cls, kinds, sending) if kinds else None

    def decode_all(self, items: list[Any]) -> list[Any] | None:
        return (
            decode_flat_records(items, self._cls, self._flat_fields) if self._flat_fields else None
        )

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if type(value) is not self._cls:
            return self._encode_subclass(value, sending, depth)
        depth = deeper(depth)
        encoded: Any = {}
        try:
            for attribute, key, form, _ in self._steps:
                inner = getattr(value, attribute, UNSET)
                if inner is not UNSET:
                    encoded[key] = form.encode(inner, sending, depth)
                elif not self._kind.may_be_missing(attribute):
                    raise ValueMismatchError("this field has no value")
        except ValueMismatchError as error:
            raise error.inside(f".{attribute}") from None
        sending.spend(self._size)
        note = NO_NOTE
        if self._may_need_note or (self._has_dict and not self._known.issuperset(value.__dict__)):
            note = self._note(value, encoded, sending, depth)
        if not self._is_plain_object:
            encoded = self._kind.laid_out(encoded)
        return with_note(encoded, note) if note else encoded

    def _note(self, value: Any, encoded: dict[str, Any], sending: Sending, depth: int) -> Note:
        others = {n: inner for n, inner in attributes_of(value).items() if n not in self._known}
        if not (others or self._kind.has_validators):
            return NO_NOTE

        def construct() -> dict[str, Any]:
            fields = [field for field in self._fields if field.key in encoded]
            values = {f.attribute: sending.read_back(f.form, encoded[f.key]) for f in fields}
            return attributes_of(self._kind.construct(values))

        more = attributes_note(others, construct, self._any, sending, depth) if others else NO_NOTE
        return {"built": self._cls.__name__, **more}

    def decode(self, encoded: Any) -> Any:
        plain, note = encoded, NO_NOTE
        if not self._is_plain_object or type(plain) is not dict or NOTE_KEY in plain:
            plain, note = split_note(encoded)
            if form := self._subclass_form(note):
                return form.decode(encoded)
            plain = self._kind.by_key(plain, [field.key for field in self._fields])
            if type(plain) is not dict:
                raise expected_json("object", plain)
        values = self._values(plain)
        if note and self._is_own(note):
            return self._as_sent(values, plain, note)
        if not self._kind.has_validators:
            return self._kind.assemble(values)
        if not self._kind.keeps_given_fields:
            return self._validated(values)
        return self._constructed(values, plain)

    def _values(self, plain: dict[str, Any]) -> dict[str, Any]:
        values = {}
        try:
            for attribute, key, form, as_is in self._steps:
                inner = plain.get(key, UNSET)
                if type(inner) is as_is:
                    values[attribute] = inner
                elif inner is not UNSET:
                    values[attribute] = form.decode(inner)
        except ValueMismatchError as error:
            raise error.inside(f".{key}") from None
        if len(values) < len(self._steps):
            for field in (field for field in self._fields if field.attribute not in values):
                if field.default:
                    values[field.attribute] = field.default()
                elif not self._kind.may_be_missing(field.attribute):
                    raise ValueMismatchError(f"object missing required field `{field.key}`")
        return values

    def _as_sent(self, values: dict[str, Any], plain: dict[str, Any], note: Note) -> Any:
        if note.get("construct"):
            record = self._constructed(values, plain)
        else:
            record = self._kind.assemble(values)
        for name, inner in note.get("attributes", {}).items():
            self._kind.assign(record, name, self._any.decode(inner))
        return record

    def _constructed(self, values: dict[str, Any], plain: dict[str, Any]) -> Any:
        """Return a record whose own code has run, and whose given fields it has not changed."""
        try:
            copies = deepcopy(values)
        except TypeError:  # A part holds something like a lock.
            copies = self._values(plain)
        record = self._validated(copies)
        for field in self._fields:
            if field.key in plain:
                self._kind.assign(record, field.attribute, values[field.attribute])
        return record

    def _validated(self, values: dict[str, Any]) -> Any:
        try:
            return self._kind.construct(values)
        except (ValueError, TypeError) as error:
            raise refusal(error) from None
