"""Solving a QP with cvxopt, and judging the result without it."""
