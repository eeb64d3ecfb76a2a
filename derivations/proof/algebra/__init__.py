"""The untrusted algebra: terms multiplied out, their signs, and the way back to a textbook's form."""
