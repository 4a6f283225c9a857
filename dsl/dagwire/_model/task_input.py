"""Binding a stub's arguments by name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, dataclass_transform

from msgspec import Struct

if TYPE_CHECKING:
    from dataclasses import field
else:  # Only type checkers read it, and every task's start would pay for the import.
    field = None


class ArgName(Struct, frozen=True):
    """`Annotated[str, ArgName("run_label")]` binds a TaskInput field to another name."""

    name: str


@dataclass_transform(field_specifiers=(field,))
class TaskInput:
    """Subclass this to receive a stub's arguments by name, ignoring case and underscores."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        from dataclasses import dataclass

        super().__init_subclass__(**kwargs)
        dataclass(cls)
