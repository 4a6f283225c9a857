"""Finding the modules that hold a project's Dags, and importing them."""
