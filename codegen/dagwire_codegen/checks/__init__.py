"""The checks that need source text or a library which a bundle does not carry."""
