"""Running one task, written once for every target."""
