"""The methods that propose an optimum. Nothing that they return is believed until it is certified."""
