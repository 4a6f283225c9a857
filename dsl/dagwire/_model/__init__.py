"""What users declare (Dags, tasks, references) and the plan that every target reads."""
