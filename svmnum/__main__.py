"""`python -m svmnum` is the `svmnum` command."""

import sys

from svmnum.cli import main

if __name__ == "__main__":
    sys.exit(main())
