"""Speaks the protocol of Airflow's supervisor: frames, requests, logs and the parse answer."""
