"""Checking a DagDef and turning it into a DagPlan."""
