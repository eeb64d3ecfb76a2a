"""From a Problem and its values to a task for the tuned solvers, by the form of its derived dual alone."""
