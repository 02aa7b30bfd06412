"""Choosing on held-out text how a system works with another translator."""
