"""What can be said: terms, parsing, printing and problems."""
