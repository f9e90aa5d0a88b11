"""LightGBM as a Learner, for every kind of target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError
from featsift.models.design import EVERY_LEVEL, Design
from featsift.models.learner import Learner, Predictions
from featsift.tasks import CLASSIFICATION, REGRESSION, Task

ROUNDS = 100
TALL = 20_000
LEAST_NOISE = 1e-6


def lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            "LightGBM needs the OpenMP runtime: run `apt install libgomp1` on Debian or Ubuntu, "
            f"`brew install libomp` on macOS, or use model='linear' ({error})"
        ) from error
    return lightgbm


def settings_for(data: Dataset) -> dict[str, Any]:
    """Near LightGBM's defaults on a tall table, with smaller trees as the rows get fewer.

    A split must gain a χ² of 4 on the Task's own gradients, or weak signals would be overfitted.
    The columns have no say, so that every subset of them is judged by the same model.
    """
    return {
        "num_leaves": int(np.clip(31 * np.sqrt(data.n_rows / TALL), 8, 31)),
        "learning_rate": 0.08,
        "lambda_l2": 1.0,  # unpenalised leaves of a rare class overshoot without bound
        "max_bin": 63,
        "force_row_wise": True,
        "objective": "none",
        "min_gain_to_split": 4.0,
        "max_delta_step": 2.0,  # and so do those of a count far above its prediction
    }


class LightGBM(Learner):
    """Boosts the Task's raw scores. ``settings`` are LightGBM's, in place of `settings_for`."""

    def __init__(self, train: Dataset, settings: dict[str, Any] | None = None) -> None:
        super().__init__(train)
        target = train.target
        self.design, self.matrix = Design.learn(train, impute=False, most_codes=EVERY_LEVEL)
        self.settings = {
            "objective": _objective(target),
            "num_class": target.outputs,
            # LightGBM's own 20 and 100 would allow no split under 40 rows, or 200 for a category.
            "min_data_in_leaf": int(np.clip(train.n_rows // 10, 1, 20)),
            "min_data_per_group": int(np.clip(train.n_rows // 10, 1, 100)),
            "min_data_in_bin": 3 if train.n_rows > 30 else 1,
            "num_threads": 1,
            "feature_pre_filter": False,
            "metric": "None",
            "seed": train.seed % 2**31,
            "verbose": -1,
            **(settings_for(train) if settings is None else settings),
        }

    def encode(self, other: Dataset) -> Any:
        return self.design.apply(other)

    def fit(self, columns: np.ndarray) -> "FittedLightGBM":
        target, weights = self.train.target, self.train.unit_weights
        native = self.settings["objective"] != "none"
        start = np.zeros(target.outputs) if native else target.baseline(weights)

        def gradients(raw: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            residual, curvature = target.gradients(raw.reshape(len(weights), -1) + start, weights)
            # In units of the noise that is left, a split's gain is a χ².
            noise = max(np.square(residual).sum() / (curvature.sum() + 1e-300), LEAST_NOISE)
            return -residual.squeeze() / noise, curvature.squeeze() / noise

        table = lightgbm().Dataset(
            _columns(self.matrix, columns),
            target.facts[0] if native else None,
            weight=weights if native and self.train.weights is not None else None,
            categorical_feature=np.flatnonzero(self.train.category[columns]).tolist(),
            params=self.settings,
        )
        booster = lightgbm().Booster(dict(self.settings), table)
        # With nothing to split on, LightGBM fails on gradients that are not its own.
        splittable = native or any(table.feature_num_bin(j) for j in range(len(columns)))
        for _ in range(ROUNDS if splittable else 0):
            parallel.checkpoint()
            if booster.update(fobj=None if native else gradients):
                break
        return FittedLightGBM(booster.free_dataset(), columns, start, target)


@dataclass(frozen=True, eq=False)
class FittedLightGBM:
    """A booster, whose trees add to ``start``."""

    booster: Any
    columns: np.ndarray
    start: np.ndarray
    target: Task

    def predict(self, encoded: Any) -> Predictions:
        X = _columns(encoded, self.columns)
        raw = self.booster.predict(X, raw_score=True, num_threads=1).reshape(X.shape[0], -1)
        return Predictions(self.target.predictions(raw + self.start))

    def importances(self) -> np.ndarray:
        return self.booster.feature_importance("gain")


def _objective(target: Task) -> str:
    """LightGBM's name for the Task's loss, where it has the very same one."""
    classes = "binary" if target.outputs == 1 else "multiclass"
    return {REGRESSION: "regression", CLASSIFICATION: classes}.get(target.kind, "none")


def _columns(matrix: Any, columns: np.ndarray) -> Any:
    from scipy.sparse import csc_matrix

    return matrix[:, columns] if isinstance(matrix, np.ndarray) else csc_matrix(matrix[:, columns])
