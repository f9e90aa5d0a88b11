"""Tables in: files, column kinds, blocks of columns, folds."""
