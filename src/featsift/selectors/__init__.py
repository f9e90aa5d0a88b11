"""Thin scikit-learn adapters over the scores and searches."""
