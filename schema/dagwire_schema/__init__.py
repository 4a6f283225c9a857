"""Data only: Airflow's two JSON schemas, where they came from, and the rules that pick options."""
