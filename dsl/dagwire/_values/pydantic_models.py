"""The form of a pydantic model.

Its plain JSON is pydantic's own. Where validating that JSON would not give the model back, or would
run the user's validators again, a note lets the receiver put the model together field by field.
"""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING, Any

import msgspec

from dagwire._values import pydantic_json
from dagwire._values.attributes import attributes_note
from dagwire._values.form import Form, Sending, deeper
from dagwire._values.mismatch import LimitError, UnfitTableError, ValueMismatchError
from dagwire._values.notes import Note, plain_copy, split_note, with_note, without_notes
from dagwire._values.records import ClassForm
from dagwire._values.sameness import require_same
from dagwire._values.types import model_origin

if TYPE_CHECKING:
    from dagwire._values.forms import AnyForm

_EXCLUDED = (
    "this field has exclude=True, so it would arrive as its default; set it back to the default "
    "before you return the model, or drop exclude"
)


class ModelForm(ClassForm):
    """A model class. `fields` is set afterwards, because a model may hold its own type."""

    def __init__(self, cls: Any, any_form: AnyForm) -> None:
        super().__init__(cls, any_form)
        self.fields: dict[str, Form] = {}
        self._is_root = cls.__pydantic_root_model__
        if not self._is_root:
            self.json_kinds = (dict,)

    def _key(self, name: str) -> str:
        return self._cls.model_fields[name].serialization_alias or name

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if model_origin(type(value)) is not model_origin(self._cls):
            return self._encode_subclass(value, sending, depth)
        depth, bytes_left = deeper(depth), sending.bytes_left
        # The fields come first, so that a value past a limit never reaches pydantic.
        exact, unknown = self._encode_fields(value, sending, depth)
        sending.bytes_left = bytes_left
        plain = self._dump(value, sending, depth)
        is_simple = not pydantic_json.has_validators(self._cls)
        if is_simple and len(value.model_fields_set) >= len(self.fields):
            if sending.reads_back(self, plain, value):
                return plain
        encoded, note = self._merged(plain, exact)
        note |= self._state_note(value, sending, depth)
        if sending.omits_unset and type(encoded) is dict:
            for name in note.get("unset", ()):
                encoded.pop(self._key(name), None)
        if unknown:
            note["validated"] = unknown
        encoded = with_note(encoded, note)
        if unknown or len(exact) < len(self.fields):
            arrived = sending.read_back(self, encoded)
            for name in (name for name in self.fields if name not in exact):
                try:
                    require_same(getattr(value, name), getattr(arrived, name))
                except ValueMismatchError as error:
                    cause = error if name in unknown else ValueMismatchError(_EXCLUDED)
                    raise cause.inside(f".{name}") from None
        return encoded

    def _encode_fields(
        self, model: Any, sending: Sending, depth: int
    ) -> tuple[dict[str, Any], list[str]]:
        """Return the encoded fields, and the names of those that only pydantic can rebuild."""
        exact, unknown = {}, []
        for name, form in self.fields.items():
            if self._cls.model_fields[name].exclude is True:
                continue
            try:
                if name not in vars(model):
                    raise LimitError("this field has no value")
                exact[name] = form.encode(vars(model)[name], sending, depth)
            except (LimitError, UnfitTableError) as error:
                raise error.inside(f".{name}") from None
            except ValueMismatchError:
                unknown.append(name)
        return exact, unknown

    def _dump(self, model: Any, sending: Sending, depth: int) -> Any:
        def to_json(value: object) -> Any:
            return without_notes(self._any.encode(value, sending, depth))

        return to_json(pydantic_json.dump(self._cls, model, to_json))

    def _merged(self, plain: Any, exact: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Return `plain` with the fields' notes in it, and a note of the fields that it lacks."""
        apart = {}
        for name, encoded in exact.items():
            key = self._key(name)
            is_there = not self._is_root and type(plain) is dict and key in plain
            text = msgspec.json.encode(without_notes(encoded))
            if is_there and text == msgspec.json.encode(plain[key]):
                plain[key] = encoded
            else:
                apart[name] = encoded
        return plain, {"fields": apart} if apart else {}

    def _state_note(self, model: Any, sending: Sending, depth: int) -> dict[str, Any]:
        note: dict[str, Any] = {"built": model_origin(self._cls).__name__}
        if unset := [name for name in self.fields if name not in model.model_fields_set]:
            note["unset"] = unset
        if model.__pydantic_extra__ is not None:
            note["extra"] = self._any.encode(model.__pydantic_extra__, sending, depth)
        if private := model.__pydantic_private__:

            def construct() -> dict[str, Any]:
                return self._private_attributes({name: vars(model)[name] for name in self.fields})

            note |= attributes_note(private, construct, self._any, sending, depth)
        return note

    def _private_attributes(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return what `model_post_init` and the defaults give a model with these fields."""
        return dict(self._cls.model_construct(**deepcopy(values)).__pydantic_private__)

    def decode(self, encoded: Any) -> Any:
        plain, note = split_note(encoded)
        if form := self._subclass_form(note):
            return form.decode(encoded)
        if not self._is_own(note):
            return pydantic_json.load(self._cls, plain_copy(encoded))
        values, unset = self._values(plain, note)
        private = self._private_attributes(values) if note.get("construct") else {}
        private |= {n: self._any.decode(inner) for n, inner in note.get("attributes", {}).items()}
        extra = self._any.decode(note.get("extra"))
        model = self._cls.__new__(self._cls)
        state = {
            "__dict__": values,
            "__pydantic_fields_set__": {*values, *(extra or ())} - unset,
            "__pydantic_extra__": extra,
            "__pydantic_private__": private if self._cls.__private_attributes__ else None,
        }
        model.__setstate__(state)
        return model

    def _values(self, plain: Any, note: Note) -> tuple[dict[str, Any], set[str]]:
        """Return the fields of a model that dagwire sent, and the names of the unset ones."""
        apart, unknown = note.get("fields", {}), note.get("validated", ())
        validated = pydantic_json.load(self._cls, plain_copy(plain)) if unknown else None
        values, unset = {}, set(note.get("unset", ()))
        for name, form in self.fields.items():
            field, key = self._cls.model_fields[name], self._key(name)
            try:
                if name in unknown:
                    values[name] = getattr(validated, name)
                elif name in apart:
                    values[name] = form.decode(apart[name])
                elif type(plain) is dict and key in plain:
                    values[name] = form.decode(plain[key])
                elif field.is_required():
                    raise ValueMismatchError("this field is required, and was not stored")
                else:
                    values[name] = field.get_default(call_default_factory=True)
                    unset.add(name)
            except ValueMismatchError as error:
                raise error.inside(f".{name}") from None
        return values, unset
