"""A problem's blocks, in symbolic sizes."""
