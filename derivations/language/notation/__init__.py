"""The reader of the notation."""
