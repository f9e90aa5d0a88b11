"""The public calls: select, rank and score."""
