"""`TaskInput` and `ArgName`, with which a stub's handler takes its arguments by name."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, dataclass_transform

from msgspec import Struct


class ArgName(Struct, frozen=True):
    """`Annotated[str, ArgName("run_label")]` binds a TaskInput field to another name."""

    name: str


@dataclass_transform(field_specifiers=(field,))
class TaskInput:
    """Subclass this to receive a stub's arguments by name, ignoring case and underscores."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclass(cls)
