# Generated from serialization.json and rules.toml by `dagwire schema sync`. Do not edit.
"""The Builder, the field table and the supervisor messages, as Airflow's schemas define them."""
