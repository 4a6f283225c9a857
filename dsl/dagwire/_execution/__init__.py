"""Runs one attempt at one task. Every target uses this same code."""
