"""Turning a decorated class into a DagDef by running its wiring against its twin."""
