"""Checks a DagDef and turns it into a DagPlan."""
