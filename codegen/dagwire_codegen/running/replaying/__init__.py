"""Running one task here on the inputs of a run on Airflow, for `--replay`."""
