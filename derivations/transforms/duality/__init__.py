"""The dual of a problem, with its working, its proof and the way back."""
