"""Finds in an `airflow.sdk.DAG`, whoever wrote it, what Airflow shows only when a task runs."""
