"""Finds Dags that change from one build to the next, by building them again and comparing."""
