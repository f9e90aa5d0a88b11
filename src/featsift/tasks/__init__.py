"""The kinds of target, one file each."""

from featsift.tasks.base import Response, Scored, Task
from featsift.tasks.choice import KINDS, make_task
from featsift.tasks.classification import Classification
from featsift.tasks.regression import Regression

CLASSIFICATION, REGRESSION = Classification.kind, Regression.kind

__all__ = ["CLASSIFICATION", "KINDS", "REGRESSION", "Response", "Scored", "Task", "make_task"]
