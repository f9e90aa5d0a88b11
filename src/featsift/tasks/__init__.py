"""The kinds of target, one file each. Importing this package registers them all."""

import importlib
import pkgutil

from featsift.tasks.base import KINDS, Response, Scored, Task
from featsift.tasks.choice import make_task
from featsift.tasks.classification import Classification
from featsift.tasks.regression import Regression

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

CLASSIFICATION, REGRESSION = Classification.kind, Regression.kind

__all__ = ["CLASSIFICATION", "KINDS", "REGRESSION", "Response", "Scored", "Task", "make_task"]
