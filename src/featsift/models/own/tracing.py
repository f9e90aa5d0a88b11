"""Finding the models inside a fitted estimator, and which column each of their inputs came from."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from featsift.errors import InputError
from featsift.models.own.nesting import is_column_transformer, is_estimator, is_pipeline

HOLDERS = ("EachTarget", "VotingClassifier", "VotingRegressor")


class Core(NamedTuple):
    """A fitted model, and the fitted transformers that its rows pass through first."""

    model: Any
    steps: tuple[Any, ...] = ()

    def inputs(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return X

    def origins(self, width: int) -> np.ndarray:
        """For each of the model's inputs, the one of ``width`` columns that it was made from."""
        origins = np.arange(width)
        for step in self.steps:
            origins = origins[_origins(step, len(origins))]
        return origins


def fitted_cores(model: Any, steps: tuple[Any, ...] = ()) -> list[Core]:
    """The models that predict from the columns. Calibration has one for each of its folds."""
    if type(model).__name__.startswith("Dummy"):
        return []
    if is_pipeline(model):
        earlier = tuple(step for _, step in model.steps[:-1] if is_estimator(step))
        return fitted_cores(model.steps[-1][1], steps + earlier)
    held, module = vars(model), type(model).__module__
    if "calibrated_classifiers_" in held:
        inner = [each.estimator for each in model.calibrated_classifiers_]
    elif type(model).__name__ in HOLDERS:
        inner = model.estimators_
    else:
        names = ["best_estimator_", "regressor_"]
        names += ["estimator_"] * module.startswith("sklearn.model_selection")
        inner = [held[name] for name in names if name in held]
    found = [core for each in inner for core in fitted_cores(each, steps)]
    return found if inner else [Core(model, steps)]


def _origins(step: Any, width: int) -> np.ndarray:
    if is_pipeline(step):
        return Core(None, tuple(s for _, s in step.steps if is_estimator(s))).origins(width)
    if is_column_transformer(step):
        return np.concatenate([np.empty(0, int), *_branch_origins(step, width)])
    if type(step).__module__.startswith("sklearn") and hasattr(step, "categories_"):
        # Under the table's own names, the level Bath of town would pass for a column town_Bath.
        step = copy.copy(step)
        vars(step).pop("feature_names_in_", None)
    inputs = list(getattr(step, "feature_names_in_", [f"x{j}" for j in range(width)]))
    if not hasattr(step, "get_feature_names_out"):  # such as a function of each cell
        return np.arange(width)
    return np.array(
        [_origin(name, inputs, step) for name in step.get_feature_names_out(inputs)], int
    )


def _branch_origins(transformer: Any, width: int) -> list[np.ndarray]:
    names, found = list(getattr(transformer, "feature_names_in_", ())), []
    for name, step, labels in transformer.transformers_:
        span = transformer.output_indices_[name]
        if span.stop == span.start:
            continue
        wanted = [names.index(j) if isinstance(j, str) else j for j in np.ravel(labels).tolist()]
        places = np.arange(width)[wanted]
        if len(places) == 1:
            found.append(places.repeat(span.stop - span.start))
        else:
            found.append(places[_origins(step, len(places))])
    return found


def _origin(output: str, inputs: Sequence[str], step: Any) -> int:
    """scikit-learn names what it makes of a column after it: "town_Ayr", "missingindicator_age"."""
    if len(inputs) == 1:
        return 0
    for name in (output, output.removeprefix("missingindicator_")):
        while name:
            if name in inputs:
                return inputs.index(name)
            name = name.rpartition("_")[0]
    raise InputError(
        f"{type(step).__name__} mixes columns, so the model's importances are not theirs; "
        "use importance_getter='permutation' in RFE and RFECV"
    )
