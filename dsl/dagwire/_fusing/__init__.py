"""Runs the steps of a fused group, or the items of a batch, inside one Airflow task."""
