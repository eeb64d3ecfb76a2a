"""Programs with second-order or exponential cones. Clarabel proposes a point, and `Judge` measures it."""
