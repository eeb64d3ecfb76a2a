"""Support vector machines solved to a certified optimum, through matrices generated from their formulas."""

import lazy_loader

__version__ = "0.3.0"

# __init__.pyi lists the public names. Each loads on first use, so that `svmnum --help` does not wait for sympy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
