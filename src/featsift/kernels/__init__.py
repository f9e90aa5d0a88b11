"""Compiled loops. They know NumPy arrays and nothing else of the project."""
