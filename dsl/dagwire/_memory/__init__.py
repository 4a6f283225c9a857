"""The in-memory target: a small scheduler and the stores that Airflow would keep."""
