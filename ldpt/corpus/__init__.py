"""Reading and checking parallel text."""
