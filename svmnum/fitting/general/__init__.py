"""Fits that the tuned solvers do not take: the matrices, a general solver, and the Problem at its result."""
