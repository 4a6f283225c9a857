"""Binding a stub's arguments by name."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple, dataclass_transform


class ArgName(NamedTuple):
    """`Annotated[str, ArgName("run_label")]` binds a TaskInput field to another name."""

    name: str


@dataclass_transform(field_specifiers=(dataclasses.field,))
class TaskInput:
    """Subclass this to receive a stub's arguments by name, ignoring case and underscores."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclasses.dataclass(cls)
