"""A package whose Dags share tasks across modules."""
