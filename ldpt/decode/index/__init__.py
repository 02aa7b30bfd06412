"""A system's tables and models as arrays: what they are, building them, and their cache."""
