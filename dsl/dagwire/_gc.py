"""Pauses Python's cycle collector."""

import gc


class collector_paused:
    """Turns the collector off inside a `with` block.

    Use it for work that makes many objects and no garbage, where collecting would take most of the
    time.
    """

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *error: object) -> None:
        if self._was_enabled:
            gc.enable()
