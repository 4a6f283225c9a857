"""Operators in a run in memory: Airflow's task runner executes them, and a `World` answers it."""
