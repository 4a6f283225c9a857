"""Shows one attempt's inputs in Airflow's UI."""

from __future__ import annotations

import logging
from collections.abc import Collection
from typing import Any

from dagwire._execution.inputs import Absent
from dagwire._execution.previews import item_label, preview
from dagwire._execution.services import Display
from dagwire._model.inputs import GroupItem, Input, Item


class ResolvedArguments(dict[str, tuple[Input, Any]]):
    """The source and the plain JSON of each argument of one attempt, by parameter."""

    def add(self, name: str, source: Input, plain: Any) -> None:
        """Record the value that was resolved for one parameter."""
        self[name] = (source, None if isinstance(plain, Absent) else plain)

    def previews(self, secrets: Collection[str]) -> dict[str, Any]:
        """Return a short, masked preview of each argument."""
        return {
            name: preview(name, source, plain, secrets) for name, (source, plain) in self.items()
        }


class InputsView:
    """Sends the previews of a task's arguments to Airflow's UI."""

    def __init__(
        self, display: Display, arguments: ResolvedArguments, secrets: Collection[str]
    ) -> None:
        self._display, self._arguments, self._secrets = display, arguments, secrets
        self._shown: dict[str, Any] = {}

    def show(self) -> None:
        """Send the previews if they have changed, as when the body has masked a new secret."""
        try:
            fields, label = self._fields_and_label()
            if fields != self._shown:
                self._shown = fields
                self._display.show_inputs(fields, label)
        except Exception as error:
            logging.getLogger("dagwire").warning("Cannot show the task's inputs: %s", error)

    def _fields_and_label(self) -> tuple[dict[str, Any], str | None]:
        fields = self._arguments.previews(self._secrets)
        items = {
            name: fields[name]
            for name, (source, _) in self._arguments.items()
            if isinstance(source, Item | GroupItem)
        }
        return fields, item_label(items) if items else None
