"""Phrase, lexical and reordering tables: extraction, scoring, Parquet and Moses text."""
