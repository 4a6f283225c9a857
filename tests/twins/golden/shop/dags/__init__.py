"""The Dags."""
