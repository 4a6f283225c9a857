"""What runs in the parser process, which imports Airflow once and forks for each Dag file."""
