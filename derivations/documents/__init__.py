"""Checking a whole document: its formulas, the role of each, and what each must follow from.

sources -> passages -> statements -> checking, which asks chains and problems, which ask knowledge
"""
