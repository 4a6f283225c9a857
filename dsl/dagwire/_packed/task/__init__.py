"""Runs one task for Airflow's supervisor, and reports how it ended."""
