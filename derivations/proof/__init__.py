"""The checker: what has to be shown, and whether it holds."""
