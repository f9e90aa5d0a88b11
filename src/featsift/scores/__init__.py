"""The score of each column: the registry, one file a family, cut-offs and consensus."""
