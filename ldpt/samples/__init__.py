"""The small corpus of `ldpt demo`."""
