"""One message to a model's tokens and back: placeholders, tags, case and typography."""
