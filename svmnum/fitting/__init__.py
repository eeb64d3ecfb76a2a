"""From labelled rows to a certified optimum."""
