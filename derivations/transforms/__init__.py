"""What is computed from a problem or a loss: standard form, dual and slack form."""
