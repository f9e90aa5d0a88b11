"""The tables of the quality benchmark: public ones, and generated ones whose truth is known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from sklearn import datasets

import featsift as fs
from examples.make_churn import CAUSES, make_churn

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: np.ndarray
    task: str
    truth: frozenset | None = None


def table(X, y, task, truth=None):
    X = pd.DataFrame(X)
    X.columns = [f"x{j}" for j in range(X.shape[1])]
    X = X.astype(dict.fromkeys(X.select_dtypes("datetime"), "int64"))
    X = X.astype({name: "category" for name in X if not pd.api.types.is_numeric_dtype(X[name])})
    X = X.astype({name: float for name in X if X[name].dtype != "category"})
    y = np.unique(y, return_inverse=True)[1] if task == "classification" else np.asarray(y, float)
    return Table(X, y.ravel(), task, truth and frozenset(f"x{j}" for j in truth))


def public(name, target, task, drop=(), change=lambda y: y, **reading):
    frame = fs.read_table(DATA / name, **reading).drop_nulls(target).to_pandas()
    return table(frame.drop(columns=[target, *drop]), change(frame[target].to_numpy()), task)


def matlab(name):
    file = scipy.io.loadmat(DATA / name)
    return table(file["X"], file["Y"], "classification")


def bundled(loader, task):
    return table(*loader(return_X_y=True), task)


def churn():
    frame = make_churn().drop("customer_id", "signed_up", "currency").to_pandas()
    truth = [frame.columns.get_loc(name) for name in CAUSES]
    return table(frame.drop(columns="churned"), frame["churned"], "classification", truth)


def friedman():
    return table(
        *datasets.make_friedman1(1500, 50, noise=1, random_state=0), "regression", range(5)
    )


def xor():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2000, 40))
    y = ((X[:, 0] > 0) ^ (X[:, 1] > 0)) * 2 + 0.5 * X[:, 2] + rng.normal(0, 0.7, 2000) > 1
    return table(X, y, "classification", range(3))


def correlated_blocks():
    rng = np.random.default_rng(2)
    causes = rng.normal(size=(1500, 12))
    X = np.hstack([causes] + [causes + rng.normal(0, 0.4, causes.shape) for _ in range(4)])
    y = causes[:, :6] @ [3, 2, 1.5, 1, 1, 0.7] + rng.normal(0, 2, 1500)
    return table(X, y, "regression", range(6))


def many_level_noise():
    rng = np.random.default_rng(3)
    flags = rng.integers(2, size=(2000, 4))
    levels = [rng.integers(count, size=2000).astype(str) for count in (20, 50, 100, 200, 500)]
    X = pd.DataFrame(dict(enumerate([*flags.T, *levels, *rng.normal(size=(10, 2000))])))
    return table(
        X, flags @ [1.5, 1, 0.8, 0.6] + rng.logistic(size=2000) > 2, "classification", range(4)
    )


def wide():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(200, 2000))
    return table(X, X[:, :5] @ [2, -2, 1.5, 1, 1] + rng.normal(size=200), "regression", range(5))


def rare_class():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(5000, 40))
    y = X[:, :4] @ [1.2, -1, 0.8, 0.8] + rng.logistic(size=5000) > 4.8
    return table(X, y, "classification", range(4))


TUNING = {
    "ames": lambda: public("ames.csv", "SalePrice", "regression", ["Id"], np.log),
    "bike": lambda: public(
        "bike.csv", "cnt", "regression", ["instant", "dteday", "casual", "registered"]
    ),
    "madelon": lambda: matlab("madelon.mat"),
    "titanic": lambda: public("titanic.csv", "Survived", "classification", ["PassengerId", "Name"]),
    "colon": lambda: matlab("colon.mat"),
    "breast cancer": lambda: bundled(datasets.load_breast_cancer, "classification"),
    "diabetes": lambda: bundled(datasets.load_diabetes, "regression"),
    "correlated blocks": correlated_blocks,
    "rare class": rare_class,
    "churn": churn,
}
FINAL = {
    "telco": lambda: public("telco.csv", "Churn", "classification", ["customerID"]),
    "pcmac": lambda: matlab("PCMAC.mat"),
    "red wine": lambda: public("wine-red.csv", "quality", "regression"),
    "air quality": lambda: public(
        "air-quality.csv", "NO2(GT)", "regression", ["Date", "Time"], missing=-200
    ),
    "bank loan": lambda: public("bankloan.xls", "违约", "classification"),
    "digits": lambda: bundled(datasets.load_digits, "classification"),
    "friedman": friedman,
    "xor": xor,
    "many-level noise": many_level_noise,
    "wide": wide,
}
