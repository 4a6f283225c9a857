"""Fetches libraries that are stored apart from their bundle, with only the standard library."""
