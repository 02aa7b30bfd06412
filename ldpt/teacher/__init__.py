"""Joining a system with another translator: a pretrained model, or its drafts in a file."""
