"""Moves tables, arrays and files between a task and its Dag's store."""
