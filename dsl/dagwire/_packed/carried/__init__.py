"""Starts the Airflow that a bundle carries, or keeps it from a task of the light runtime."""
