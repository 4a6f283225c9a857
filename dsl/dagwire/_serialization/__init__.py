"""Writes a Dag's plan in the form that Airflow stores and schedules from."""

from dagwire._serialization.dag import serialize_dag

__all__ = ["serialize_dag"]
