"""Chooses the form for a declared type, and for a value that has none.

msgspec encodes by a value's own class and checks nothing, and it runs a record's validators each
time that it decodes one. So it reads only the scalars, and the walk through a value is ours.
"""

from __future__ import annotations

import inspect
import sys
from abc import ABC
from collections import abc, deque
from datetime import datetime
from enum import Enum
from pathlib import PurePath
from typing import Annotated, Any, ForwardRef, Literal, get_args, get_origin

import msgspec

from dagwire._values import types
from dagwire._values.class_names import class_named, name_of
from dagwire._values.containers import (
    NOT_ITEMS,
    SEQUENCE_CLASSES,
    DictForm,
    SequenceForm,
    TupleForm,
)
from dagwire._values.custom import (
    REGISTERED,
    Conversion,
    ConvertedForm,
    EnumForm,
)
from dagwire._values.form import Form, Sending
from dagwire._values.mismatch import NoJsonFormError, UnsupportedTypeError, ValueMismatchError
from dagwire._values.notes import NOTE_KEY, split_note, with_note
from dagwire._values.pydantic_models import ModelForm
from dagwire._values.record_kinds import record_kind
from dagwire._values.records import ClassForm, RecordField, RecordForm
from dagwire._values.scalars import FLOAT, INT, SCALARS, STR, LiteralForm, WrittenNumber, from_numpy
from dagwire._values.tables.access import Unread
from dagwire._values.tables.column_types import marked_fields, marked_members
from dagwire._values.tables.forms import UPathForm, is_upath, stored_form
from dagwire._values.tables.kind import stored_class
from dagwire._values.types import Encoded, class_of, is_pydantic_model, is_record, type_name
from dagwire._values.unions import OptionalForm, UnionForm
from dagwire._values.wrappers import ConstrainedForm, EncodedForm, LenientForm

_SEQUENCES = (
    *(list, set, frozenset, deque),
    *(abc.Sequence, abc.MutableSequence, abc.Collection, abc.Set, abc.MutableSet),
)
_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)
_JSON_SCALARS = (str, int, float, bool, type(None))
_IMPORT_NAMES = "import every name in it at run time; for any JSON, use Any"


class FormBuilder:
    """Builds the form of one annotation, and notices what storing its values must take care of."""

    def __init__(self) -> None:
        self.has_key_order = False
        self.hides_changes = False
        self.stored_kinds: set[str] = set()
        self._records: dict[tuple[Any, bool], Form] = {}

    def build(self, annotation: Any) -> Form:
        """Return the form of a type. Raises UnsupportedTypeError, saying why there is none."""
        try:
            return self._build(annotation)
        except RecursionError:
            fix = "for any JSON, use Any"
            raise UnsupportedTypeError("the alias refers to itself", fix) from None
        except NameError as error:
            raise UnsupportedTypeError(str(error), _IMPORT_NAMES) from None

    def lenient(self, annotation: Any) -> Form:
        """Return the form for a field that `check` has not seen, which may hold anything."""
        records = dict(self._records)
        try:
            return LenientForm(self.build(annotation), ANY)
        except UnsupportedTypeError:
            self._records = records  # Drop the record forms that the error left half built.
            return self._any()

    def _any(self) -> Form:
        self.has_key_order = self.hides_changes = True
        return ANY

    def _build(self, written: Any) -> Form:
        annotation = types.bare(written)
        cls = class_of(annotation)
        if stored := stored_form(written, has_codec=isinstance(cls, type) and cls in REGISTERED):
            self.stored_kinds.add(stored.name)
            return stored
        form = (
            self._union(written)
            if types.is_union(written)
            else self._unconstrained(annotation, cls)
        )
        marks = written.__metadata__ if get_origin(written) is Annotated else ()
        if limits := [mark for mark in marks if isinstance(mark, msgspec.Meta)]:
            return ConstrainedForm(form, limits)
        return form

    def _unconstrained(self, annotation: Any, cls: Any) -> Form:
        if annotation is Encoded:
            self._any()
            return EncodedForm(ANY)
        if hasattr(annotation, "__supertype__"):
            return self._build(annotation.__supertype__)
        if types.is_anything(annotation):
            return self._any()
        if cls is Literal:
            if not all(
                type(value) in (str, int, bool, type(None)) for value in get_args(annotation)
            ):
                raise UnsupportedTypeError("a Literal may hold only text, integers and None")
            return LiteralForm(get_args(annotation))
        if isinstance(annotation, str | ForwardRef):
            raise UnsupportedTypeError(f"{annotation!r} is only a name", _IMPORT_NAMES)
        if not isinstance(cls, type):
            raise NoJsonFormError(type_name(annotation))
        if cls in SCALARS:
            self.hides_changes |= cls is datetime
            return SCALARS[cls]
        if cls in (tuple, *_SEQUENCES, *_MAPPINGS):
            return self._container(annotation, cls)
        return self.class_form(annotation)

    def _union(self, annotation: Any) -> Form:
        written = [m for m in marked_members(annotation) if m is not msgspec.UnsetType]
        members: dict[str, Form] = {}
        for member in written:
            if types.bare(member) is not type(None):
                name = type_name(member)
                members[f"{name}#{len(members)}" if name in members else name] = self._build(member)
        forms = list(members.values())
        if ANY in forms:
            return ANY
        form = forms[0] if forms else SCALARS[type(None)]
        if len(forms) > 1:
            form = UnionForm(members)
            self.hides_changes |= form.needs_notes or any(float in f.json_kinds for f in forms)
        return OptionalForm(form) if len(members) < len(written) else form

    def _container(self, annotation: Any, cls: Any) -> Form:
        arguments = get_args(annotation)
        if cls in _MAPPINGS:
            key, item = map(self._build, arguments or (Any, Any))
            if {str, int, float}.isdisjoint(key.json_kinds):
                raise UnsupportedTypeError("JSON keys are text, so a key must be one scalar")
            self.has_key_order = self.hides_changes = True
            return DictForm(key, item)
        if cls is tuple and not types.is_open_tuple(annotation):
            return TupleForm(list(map(self._build, arguments)))
        form = SequenceForm(cls, self._build(arguments[0] if arguments else Any))
        self.hides_changes |= form.is_abstract
        return form

    def class_form(self, annotation: Any, *, is_declared: bool = True) -> Form:
        """Return the form of a class that is neither a scalar nor a container."""
        cls = class_of(annotation)
        if hasattr(cls, "__dagwire_secret__"):
            fix = "pass its id, and call client.get_connection() in the task that needs it"
            raise UnsupportedTypeError(f"a {cls.__name__} holds secrets", fix)
        if cls in REGISTERED:
            return ConvertedForm(cls, REGISTERED[cls], self._any())
        if issubclass(cls, Enum):
            return EnumForm(cls, ANY)
        if is_record(cls) or is_pydantic_model(cls) or types.is_typed_dict(cls):
            key = (cls, *map(types.identity_of, get_args(annotation))), is_declared
            return self._records.get(key) or self._record(annotation, key)
        if is_upath(cls):
            return UPathForm(cls)
        if issubclass(cls, PurePath):
            return ConvertedForm(cls, Conversion(str, cls), ANY)
        is_users = cls.__module__.partition(".")[0] not in sys.stdlib_module_names
        if is_declared and is_users and (inspect.isabstract(cls) or ABC in cls.__bases__):
            if not getattr(cls, "_is_protocol", False):
                return ClassForm(cls, ANY)
        bases = [type_name(base) for base in (*SCALARS, dict, list) if issubclass(cls, base)]
        other = bases[0] if bases else "a dataclass or another supported type"
        fix = f"declare it as {other}, or teach dagwire this class with register_codec()"
        raise NoJsonFormError(type_name(cls), fix)

    def _record(self, annotation: Any, key: tuple[Any, bool]) -> Form:
        cls, is_declared = class_of(annotation), key[1]
        if is_pydantic_model(cls):
            self.hides_changes = True
            model = self._records[key] = ModelForm(cls, ANY)
            model.fields = {n: self.lenient(kind) for n, kind in marked_fields(cls).items()}
            return model
        try:
            declared = types.field_types(annotation, with_marks=True)
        except NameError:
            if is_declared:
                raise
            declared = {}
        if types.is_typed_dict(cls):
            mapping = self._records[key] = DictForm(STR, self._any(), cls)
            mapping.required = types.required_keys(cls)
            mapping.fields = {name: self._build(kind) for name, kind in declared.items()}
            return mapping
        kind, build = record_kind(cls), self._build if is_declared else self.lenient
        self.hides_changes |= kind.has_validators
        record = self._records[key] = RecordForm(kind, ANY)
        fields = list(kind.fields())
        record.set_fields(
            [RecordField(n, key, build(declared.get(n, Any)), d) for n, key, d in fields]
        )
        return record


class AnyForm(Form):
    """The form of `Any`. A value is encoded by its own class, which a note names."""

    name, reads_as_is = "Any", str

    def __init__(self) -> None:
        self._dict, self._list = DictForm(self, self), SequenceForm(list, self)
        self._forms: dict[type, Form] = {}
        self.forget_classes()

    def forget_classes(self) -> None:
        """Choose each class's form again, because a codec has been registered."""
        self._forms = {dict: self._dict, list: self._list, str: STR, int: INT, float: FLOAT}

    def form_of(self, cls: type) -> Form:
        """Return the form for the instances of exactly `cls`. Raises ValueMismatchError."""
        if cls not in self._forms:
            try:
                self._forms[cls] = self._choose(cls)
            except NoJsonFormError:
                why = f"a value of type {cls.__name__} has no JSON form"
                raise ValueMismatchError(why) from None
            except UnsupportedTypeError as error:
                raise ValueMismatchError(str(error)) from None
        return self._forms[cls]

    def _choose(self, cls: type) -> Form:
        builder = FormBuilder()
        for base in cls.__mro__:
            if base in REGISTERED:
                return builder.class_form(base)
        if stored_class(cls):
            return builder.build(cls)
        if is_upath(cls):
            return UPathForm(sys.modules["upath"].UPath)
        if not (issubclass(cls, Enum) or is_record(cls) or is_pydantic_model(cls)):
            for base, form in SCALARS.items():
                if issubclass(cls, base):
                    return form
            if issubclass(cls, abc.Mapping):
                return self._dict
            for base in SEQUENCE_CLASSES.values():
                if issubclass(cls, base):
                    return SequenceForm(base, self)
            if issubclass(cls, abc.Sequence | abc.Set) and not issubclass(cls, NOT_ITEMS):
                return self._list
        return builder.class_form(cls, is_declared=False)

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        cls = type(value)
        if cls in _JSON_SCALARS or cls is dict or cls is list:
            return (self._forms.get(cls) or self.form_of(cls)).encode(value, sending, depth)
        value = from_numpy(value)
        form = self.form_of(value.cls if cls is Unread else types.model_origin(type(value)))
        encoded = form.encode(value, sending, depth)
        named: Any = form.classes[0]
        if named in (dict, list, *_JSON_SCALARS):
            return encoded
        note = {"type": name_of(named)}
        if isinstance(form, ClassForm) and any(map(_can_be_declared, named.__mro__[1:])):
            note["subclass"] = note["type"]  # The reader may ask for the base.
        return with_note(encoded, note)

    def decode(self, encoded: Any) -> Any:
        kind = type(encoded)
        if kind is list:
            return self._list.decode(encoded)
        if kind is not dict:
            return float(encoded) if kind is WrittenNumber else encoded
        if NOTE_KEY not in encoded:
            return self._dict.decode(encoded)
        plain, note = split_note(encoded)
        if "type" in note:
            return self.form_of(class_named(note["type"])).decode(encoded)
        return self._dict.decode(encoded) if type(plain) is dict else self.decode(plain)


def _can_be_declared(base: type) -> bool:
    if base.__module__.partition(".")[0] in ("msgspec", "pydantic"):
        return False
    return is_record(base) or is_pydantic_model(base) or ABC in base.__bases__


ANY = AnyForm()
