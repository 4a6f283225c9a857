"""The checks that only a command can make, because it starts the project's import itself."""
