"""A large table is read in pieces, which must be neither seen nor felt."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import featsift as fs
from featsift.data import base, scanning, sources
from featsift.models.linear import problem

rng = np.random.default_rng(0)
Z = rng.normal(size=(600, 14))
Y, WHOLE, GAPS = Z.sum(axis=1), (99 * Z).astype(int), rng.random(600) < 0.2
TABLE = pd.DataFrame(
    {
        "whole": WHOLE[:, 0],
        "huge": WHOLE[:, 1] + 2**60,
        "huge with gaps": pd.Series(WHOLE[:, 2] + 2**60, dtype="Int64").mask(GAPS),
        "date": pd.Series(WHOLE[:, 3].astype("M8[D]")).mask(GAPS),
        "boolean": pd.Series(Z[:, 4] > 0, dtype="boolean").mask(GAPS),
        "false or blank": pd.Series(False, range(600), dtype="boolean").mask(Z[:, 5] > 0),
        "category": pd.Series(Z[:, 6].round().astype(str), dtype="category").mask(GAPS),
        "mostly ticked": np.where(Z[:, 7] > 1, None, "x"),
        "mostly blank": np.where(Z[:, 8] < 1, None, "x"),
        "rare tick": np.where(Z[:, 9] > 2, 7.0, np.nan),
        "infinite": np.where(Z[:, 10] > 2, np.inf, Z[:, 10]),
        "offset": Z[:, 11] + 1e9,
        "constant": 3.0,
    }
)
FORMS = {
    "pandas": TABLE,
    "polars": pl.from_pandas(TABLE),
    "integers": np.ascontiguousarray(TABLE[["whole", "huge"]]),
    "floats": np.ascontiguousarray(TABLE[["rare tick", "infinite", "offset"]]),
}


def in_pieces(monkeypatch):
    monkeypatch.setattr(problem, "MOST_CELLS_TO_COPY", 0)
    monkeypatch.setattr(scanning, "PIECE_CELLS", 1)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("y", [Y, np.where(Z[:, 12] > 1, np.nan, Y)], ids=["all", "some rows"])
def test_every_kind_of_column_is_read_in_pieces_as_it_is_held(monkeypatch, form, y):
    def results():
        selector = fs.RFECV(Ridge(50.0), cv=3, standardize=False).fit(FORMS[form], y)
        return *fs.score(FORMS[form], y, "linear").values, *selector.cv_results_["mean_test_score"]

    held = results()
    in_pieces(monkeypatch)
    np.testing.assert_allclose(results(), held, atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_a_whole_column_is_not_sorted_again_for_each_piece(monkeypatch, form):
    calls = []

    def count(module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda values: calls.append(name) or function(values))

    count(base, "infinite_stand_ins")
    count(sources, "origins_of")
    in_pieces(monkeypatch)
    fs.score(FORMS[form], Y, "linear", n_jobs=1)
    assert calls.count("infinite_stand_ins") == (form != "integers")
    assert 1 <= calls.count("origins_of") <= FORMS[form].shape[1]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_large_frame_is_not_copied(library):
    X = np.random.default_rng(0).normal(size=(20, 250_000))
    table = library.DataFrame(
        {"whole": (9 * X[0]).astype(int)} | {f"x{j}": X[j] for j in range(1, 20)}
    )
    fs.score(table, X[1], "linear", n_jobs=1)  # the kernels are loaded
    tracemalloc.start()
    fs.score(table, X[1], "linear", n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes
