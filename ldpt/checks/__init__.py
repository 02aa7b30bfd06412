"""Thorough checks of inputs. Unlike the readers, they go on after an error and list them all."""
