"""Starts a bundle's process: connects to Airflow, unpacks the bundle, and serves one request."""
