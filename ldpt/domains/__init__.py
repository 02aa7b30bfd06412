"""Latent domains: how relevant each sentence is, and what it should weigh."""
