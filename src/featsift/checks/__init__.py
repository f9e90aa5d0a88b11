"""What in a table could make a selection wrong: screening, and the findings."""
