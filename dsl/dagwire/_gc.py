"""Holding off Python's cycle collector."""

import gc


class collector_paused:
    """For work that makes many objects and no garbage: the sweeps would be most of its time."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *error: object) -> None:
        if self._was_enabled:
            gc.enable()
