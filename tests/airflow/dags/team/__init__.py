"""A package in a sub-folder of the Dags folder."""
