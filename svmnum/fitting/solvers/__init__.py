"""The methods that propose models and multipliers. None is trusted: `fit` bounds the optimum from what they return.

`routes` chooses among them. `search` leads the main one, with `newton`, `hessian` and `working_set`.
"""
