import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featsift as fs
from featsift.data.intake import make_dataset


def peak_bytes(call):
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def dummies(sparse):
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=300), rng.integers(0, 12, 300)
    table = pd.DataFrame(
        {
            "x": x,
            "gaps": np.where(x > 0.5, np.nan, rng.normal(size=300)),
            "typed": [f"{value:.2f}" for value in rng.normal(size=300)],
            "word": rng.choice(["a", "b", "c"], 300),
            "shop": shop,
            "y": np.where(x + 2 * (shop == 3) + rng.normal(size=300) > 0.5, "yes", "no"),
        }
    )
    return pd.get_dummies(table, columns=["shop"], sparse=sparse)


def test_sparse_columns_are_read_as_dense_ones():
    dense, sparse = (make_dataset(dummies(sparse), "y") for sparse in (False, True))
    assert sparse.is_sparse
    assert_array_equal(sparse.kinds, dense.kinds)
    assert_array_equal(sparse.matrix(), dense.matrix())
    assert_array_equal(
        sparse.source.part(np.array([3, 6])).read(np.arange(2), None).T, dense.matrix([3, 5])
    )


def test_what_a_sparse_column_omits_need_not_be_zero():
    cells = {"gaps": [np.nan, 2.0, np.nan], "ones": [1.0, 1.0, 0.0]}
    table = pd.DataFrame({k: pd.arrays.SparseArray(v, fill_value=v[0]) for k, v in cells.items()})
    assert_array_equal(make_dataset(table).matrix().T, list(cells.values()))


def test_a_table_of_sparse_columns_is_not_made_dense():
    matrix = scipy.sparse.random_array((20_000, 300), density=0.002, rng=0)
    y = np.random.default_rng(0).normal(size=20_000)
    table = pd.DataFrame.sparse.from_spmatrix(matrix).astype(pd.SparseDtype(float, 0)).assign(y=y)
    assert peak_bytes(lambda: fs.score(table, "y", "pearson", n_jobs=1)) < 20_000 * 300
    assert_allclose(fs.score(table, "y", "pearson").values, fs.score(matrix, y, "pearson").values)


@pytest.mark.parametrize(
    "model",
    [
        GaussianNB(),
        HistGradientBoostingClassifier(max_iter=5),
        make_pipeline(make_column_transformer((StandardScaler(), ["x"])), LogisticRegression()),
    ],
    ids=["dense only", "reads gaps", "names columns"],
)
def test_an_estimator_loses_nothing_to_sparse_columns(model):
    lists = {"one": ["gaps", "shop_3"], "other": ["x", "word"]}
    dense, sparse = (
        fs.compare(dummies(sparse), "y", lists, model=model, cv=2).table["score"]
        for sparse in (False, True)
    )
    assert_allclose(sparse, dense)


def test_a_tall_table_in_several_blocks_is_not_copied_whole():
    columns = np.random.default_rng(0).integers(0, 9, (60, 50_000))
    table = pd.DataFrame({j: values.copy() for j, values in enumerate(columns)}, copy=False)
    y = columns[0] + 0.5 * columns[1]
    assert peak_bytes(lambda: fs.score(table, y, "pearson", n_jobs=1)) < columns.nbytes / 2
