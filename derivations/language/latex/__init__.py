"""Reading LaTeX. Each stage refuses what it cannot be sure of:

macros -> characters -> scanning -> brackets -> remarks, layout, syntax -> sections -> resolving -> building -> reading
"""
