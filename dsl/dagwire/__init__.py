"""A compile-time TaskFlow DSL for Apache Airflow."""
