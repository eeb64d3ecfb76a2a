"""The formulas that the lecture keeps coming back to."""

PENALTY = "norm(theta)**2 / 2"


def score(theta: str = "theta", theta0: str = "theta0", point: str = "x[i]") -> str:
    """f(x), whose sign is the predicted label."""
    return f"(dot({theta}, {point}) + {theta0})"


def margin(theta: str = "theta", theta0: str = "theta0") -> str:
    """m = y f(x), which is positive where the prediction is right."""
    return f"y[i] * {score(theta, theta0)}"


def hinge(m: str) -> str:
    return f"max(0, 1 - {m})"


MARGIN = margin()
DISTANCE = f"{MARGIN} / norm(theta)"
