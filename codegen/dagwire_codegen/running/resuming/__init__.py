"""Keeping the results of `dagwire run`, and reusing them for `--resume` and `--only`."""
