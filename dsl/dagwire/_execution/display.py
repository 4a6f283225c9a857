"""Shows one attempt's inputs in Airflow's UI."""

from __future__ import annotations

import logging
from collections.abc import Collection
from typing import Any

from dagwire._execution.host import Display
from dagwire._execution.inputs import Absent
from dagwire._execution.previews import item_label, preview
from dagwire._model.inputs import GroupItem, Input, Item


class InputsView:
    """Collects a task's arguments as they are resolved, and sends their previews to the host."""

    def __init__(self, display: Display, secrets: Collection[str]) -> None:
        self._display, self._secrets = display, secrets
        self._shown: dict[str, Any] = {}
        self._arguments: dict[str, tuple[Input, Any]] = {}

    def add(self, name: str, source: Input, plain: Any) -> None:
        """Note the value that was resolved for one parameter."""
        self._arguments[name] = (source, None if isinstance(plain, Absent) else plain)

    def show(self) -> None:
        """Send the previews, unless they are as before: the body may have masked one of them."""
        previews = {
            name: preview(name, source, plain, self._secrets)
            for name, (source, plain) in self._arguments.items()
        }
        if previews == self._shown:
            return
        self._shown = previews
        items = {
            name: previews[name]
            for name, (source, _) in self._arguments.items()
            if isinstance(source, Item | GroupItem)
        }
        try:
            self._display.show_inputs(previews, item_label(items) if items else None)
        except Exception as error:
            logging.getLogger("dagwire").warning("Cannot show the task's inputs: %s", error)
