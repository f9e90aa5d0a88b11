"""The score of each column: the registry, one file a family, cut-offs and consensus."""

# Importing a family registers its scores.
from featsift.scores import dependence, linear, mic, moments, ranks, relief, trees

FAMILIES = (moments, ranks, dependence, mic, relief, linear, trees)
