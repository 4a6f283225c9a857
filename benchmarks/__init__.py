"""dagwire beside stock Airflow, measured in one run: `python dev.py python -m benchmarks`."""
