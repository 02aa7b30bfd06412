"""Corpora in one file or in memory. Each reader yields `Pair`s, and `unpacking` chooses it."""
