"""The hinge optimum in fractions."""
