"""Turns a decorated class into a DagDef, by running its wiring on its twin."""

from typing import TYPE_CHECKING

TWIN_SUFFIX = "_ref"
"""What a twin's module adds to the name of its source's."""

if TYPE_CHECKING:
    wiring = staticmethod
else:

    class wiring(staticmethod):
        """Marks the static method whose calls on the twin are the Dag's graph."""
