"""Exporting a joint model for Moses's BilingualNPLM, and what it costs there."""
