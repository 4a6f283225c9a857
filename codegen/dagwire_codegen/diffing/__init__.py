"""`dagwire diff`: what Airflow would see change between two versions, and what would break."""
