"""From a convex formula to linear and quadratic terms in more variables."""
