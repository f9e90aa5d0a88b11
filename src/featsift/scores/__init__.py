"""The score of each column: the registry, one file a family, cut-offs and consensus."""

import importlib
import pkgutil

# Importing a family registers its scores, so a new family is a new file and nothing more.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
