"""Commands for work on dagwire itself."""
