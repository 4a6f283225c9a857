"""The forms of types that admit more than one kind of value."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dagwire._values.class_names import name_of
from dagwire._values.form import Form, Sending
from dagwire._values.mismatch import LimitError, ValueMismatchError, expected, expected_json
from dagwire._values.notes import split_note, with_note
from dagwire._values.sameness import is_same
from dagwire._values.scalars import FLOAT, LiteralForm, from_numpy
from dagwire._values.types import model_origin


class OptionalForm(Form):
    """The form of `T | None`."""

    def __init__(self, inner: Form) -> None:
        self._inner = inner
        self.name, self.reads_as_is = f"{inner.name} | None", inner.reads_as_is

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        if value is None:
            return None
        encoded = self._inner.encode(value, sending, depth)
        if encoded is None:
            raise ValueMismatchError(f"this {type(value).__name__} would arrive as None")
        return encoded

    def decode(self, encoded: Any) -> Any:
        return None if encoded is None else self._inner.decode(encoded)


class UnionForm(Form):
    """Two or more types, by their names. A note says which, unless the JSON itself does."""

    def __init__(self, members: Mapping[str, Form]) -> None:
        # A JSON scalar is read as itself before anything that is only written like it.
        self._members = dict(sorted(members.items(), key=lambda pair: not _is_json(pair[1])))
        self.name = " | ".join(members)
        forms = list(members.values())
        self.needs_notes = not all(
            _can_tell_apart(one, other) for n, one in enumerate(forms) for other in forms[:n]
        )

    def encode(self, value: Any, sending: Sending, depth: int) -> Any:
        value = from_numpy(value)
        distances = {name: _distance(value, form) for name, form in self._members.items()}
        related = sorted((n for n in distances if distances[n] >= 0), key=distances.__getitem__)
        # Members of one class, such as `list[int] | list[float]`, are told apart by reading back.
        is_tied = len(related) > 1 and distances[related[0]] == distances[related[1]]
        fitting: list[tuple[str, Any]] = []
        errors: list[ValueMismatchError] = []
        for name in related or self._members:
            form, bytes_left = self._members[name], sending.bytes_left
            try:
                encoded = form.encode(value, sending, depth)
            except LimitError:
                raise
            except ValueMismatchError as error:
                errors.append(error)
            else:
                if not is_tied or sending.reads_back(form, encoded, value):
                    return self._noted(name, encoded)
                fitting.append((name, encoded))
            sending.bytes_left = bytes_left
        if fitting:
            return self._noted(*fitting[0])
        with suppress(ValueMismatchError):  # An int that no other member takes, as a float.
            if FLOAT in self._members.values():
                return self._noted("float", FLOAT.encode(value, sending, depth))
        telling = [error for error in errors if error.steps or not error.wrong_type]
        raise telling[0] if telling else expected(self.name, value)

    def _noted(self, name: str, encoded: Any) -> Any:
        return with_note(encoded, {"member": name}) if self.needs_notes else encoded

    def decode(self, encoded: Any) -> Any:
        plain, note = split_note(encoded)
        if note.get("member") in self._members:
            return self._members[note["member"]].decode(encoded)
        kind = float if isinstance(plain, float) else type(plain)
        forms = self._members.values()
        likely = [form for form in forms if kind in form.json_kinds and _has_tag(form, plain, note)]
        values, errors = [], []
        for form in likely or forms:
            try:
                values.append((form, form.decode(encoded)))
            except ValueMismatchError as error:
                errors.append(error)
        if not values and kind is int and FLOAT in forms:
            return FLOAT.decode(plain)
        if not values:
            raise errors[0] if len(errors) == 1 else expected_json(self.name, plain)
        if noted := note.get("type"):  # State has no declared type, so it names its own class.
            values = [pair for pair in values if name_of(pair[1].__class__) == noted] or values
        (form, value), *others = values
        for other_form, other in others:
            if kind in (list, dict) and not is_same(value, other):
                raise ValueMismatchError(
                    f"this JSON fits both {form.name} and {other_form.name}; "
                    "give them a field that tells them apart"
                )
        return value


def _is_json(form: Form) -> bool:
    return form.reads_as_is is not None or isinstance(form, LiteralForm)


def _can_tell_apart(one: Form, other: Form) -> bool:
    tags = getattr(one, "tag", None), getattr(other, "tag", None)
    return (
        set(one.json_kinds).isdisjoint(other.json_kinds)
        or (_is_json(one) and _is_json(other))
        or (None not in tags and tags[0] != tags[1])
    )


def _has_tag(form: Form, plain: Any, note: Mapping[str, Any]) -> bool:
    """Return False for a tagged Struct whose tag is not in `plain`, and otherwise True."""
    tag = getattr(form, "tag", None)
    if tag is None or "subclass" in note:
        return True
    field, value = tag
    return bool(plain[:1] == [value] if isinstance(plain, list) else plain.get(field) == value)


def _distance(value: object, form: Form) -> int:
    """Return how far above the value's class the form's is, or -1 if it is not above it."""
    bases = type(value).__mro__
    related = [cls for cls in map(model_origin, form.classes) if isinstance(value, cls)]
    return min((bases.index(cls) if cls in bases else len(bases) for cls in related), default=-1)
