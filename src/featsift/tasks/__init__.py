"""The kinds of target, one file each."""

from featsift.tasks.base import Scored, Task
from featsift.tasks.choice import Response, make_task
from featsift.tasks.classification import Classification
from featsift.tasks.regression import Regression

CLASSIFICATION, REGRESSION = Classification.kind, Regression.kind

__all__ = ["CLASSIFICATION", "REGRESSION", "Response", "Scored", "Task", "make_task"]
