"""A system is all that translates: tables, language models, weights, preprocessing and a memory."""
