"""Tactics and the search for counterexamples. They only propose."""
