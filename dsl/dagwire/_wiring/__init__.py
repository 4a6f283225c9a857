"""Turning a decorated class into a DagDef by running its wiring against its twin."""

TWIN_SUFFIX = "_ref"
"""What a twin's module adds to the name of its source's."""

# Here, and without `typing`, because every task's module imports it and needs no more of wiring.
TYPE_CHECKING = False
if TYPE_CHECKING:
    wiring = staticmethod
else:

    class wiring(staticmethod):
        """Marks the static method whose calls on the twin are the Dag's graph."""
