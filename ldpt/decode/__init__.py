"""A phrase-based decoder with the scores of Moses, and the tuning of its weights."""
