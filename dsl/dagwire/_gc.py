"""Pauses Python's cycle collector."""

import gc
import sys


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


class importing_dagwire(collector_paused):
    """Pauses the collector while a process imports dagwire, before any of the user's code runs.

    What those modules make lives as long as the process, so later collections skip it too.
    """

    def __enter__(self) -> None:
        super().__enter__()
        self._modules_before = len(sys.modules)

    def __exit__(self, *error: object) -> None:
        if len(sys.modules) > self._modules_before:
            gc.freeze()
        super().__exit__(*error)
