"""Pictures of Dags. `picture` decides what is shown; each other module draws it one way."""
