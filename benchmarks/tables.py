"""The public tables of the benchmarks, which lie beside the checkout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io

import featsift as fs

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SUITE = [
    "alzheimer",
    "attrition",
    "blood_brain",
    "caravan",
    "cells",
    "check_times",
    "credit",
    "income",
    "lending",
    "mdrr",
    "meats",
    "musk",
    "spam",
]


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: np.ndarray
    task: str


def table(X, y, task):
    X = pd.DataFrame(X)
    X.columns = [f"x{j}" for j in range(X.shape[1])]
    X = X.astype(dict.fromkeys(X.select_dtypes("datetime"), "int64"))
    X = X.astype({name: "category" for name in X if not pd.api.types.is_numeric_dtype(X[name])})
    X = X.astype({name: float for name in X if X[name].dtype != "category"})
    y = np.unique(y, return_inverse=True)[1] if task == "classification" else np.asarray(y, float)
    return Table(X, y.ravel(), task)


def public(name, target, task, drop=(), change=lambda y: y, **reading):
    frame = fs.read_table(DATA / name, **reading).drop_nulls(target).to_pandas()
    return table(frame.drop(columns=[target, *drop]), change(frame[target].to_numpy()), task)


def matlab(name):
    file = scipy.io.loadmat(DATA / name)
    return table(file["X"], file["Y"], "classification")


def suite(name):
    frame = pd.read_parquet(DATA / "suite" / f"{name}.parquet")
    y = frame.pop("target")
    return table(frame, y.to_numpy(), "regression" if y.dtype.kind == "f" else "classification")
