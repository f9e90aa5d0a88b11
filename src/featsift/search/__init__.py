"""Searches for a subset of the columns."""
