"""Airflow's own Dag files, stock or `to_dag`: finding them, and loading them as Airflow does."""
