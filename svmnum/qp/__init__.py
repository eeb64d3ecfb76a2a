"""Standard form and data in, arrays and their optimum out."""
