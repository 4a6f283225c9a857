"""Typed values: to plain JSON and back, and which type may feed which."""
