"""Messages to translations. Start with `pipeline`, which has the steps in their order."""
