"""The methods that propose models and multipliers; `routes` chooses among them. A wrong one can only cost time."""
