import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featsift.data.intake import make_dataset
from featsift.models.design import MOST_LEVELS, Design, varying


@pytest.fixture
def gappy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4)) * (rng.random((60, 4)) < 0.6)
    X[rng.random(X.shape) < 0.1] = np.nan
    return X


def test_other_rows_get_the_training_rows_means_and_scales(gappy):
    design, _ = Design.learn(make_dataset(gappy[:40]), standardize=True)
    peer = make_pipeline(SimpleImputer(), StandardScaler()).fit(gappy[:40])
    ours = design.apply(make_dataset(gappy[40:]))
    np.testing.assert_allclose(ours, peer.transform(gappy[40:]), atol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_whole_weights_scale_like_repeated_rows(gappy, form):
    weights = np.arange(60) % 3 + 1
    design, matrix = Design.learn(
        make_dataset(form(gappy), sample_weight=weights), standardize=True
    )
    peer = make_pipeline(SimpleImputer(), StandardScaler()).fit(np.repeat(gappy, weights, axis=0))
    np.testing.assert_allclose(design.scales, peer[1].scale_)
    assert sparse.issparse(matrix) == (form is not np.asarray)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_offset_is_removed_and_a_constant_becomes_zero(form):
    X = np.column_stack([1e12 + np.arange(10), np.full(10, 0.1)])
    matrix = sparse.csr_array(Design.learn(make_dataset(form(X)), standardize=True)[1]).toarray()
    np.testing.assert_allclose(matrix[:, 0], (np.arange(10) - 4.5) / np.arange(10).std())
    assert not matrix[:, 1].any()


def test_levels_are_matched_by_label_in_another_table():
    train = pl.DataFrame({"c": ["a"] * 4 + ["b"] * 3 + [None] * 2, "x": range(9)})
    design, _ = Design.learn(make_dataset(train))
    other = make_dataset(pl.DataFrame({"c": ["b", "b", "new", None], "x": [1, 2, 3, 4]}))
    assert design.owner.tolist() == [0, 0, 0, 1]
    assert design.apply(other).tolist() == [[0, 1, 0, 1], [0, 1, 0, 2], [0, 0, 0, 3], [0, 0, 1, 4]]


def test_levels_are_capped_and_an_identifier_carries_nothing():
    table = pl.DataFrame({"id": [f"r{i}" for i in range(200)]})
    table = table.with_columns(many=pl.Series([f"v{i % 50}" for i in range(200)]))
    design, matrix = Design.learn(make_dataset(table))
    assert np.bincount(design.owner).tolist() == [1, MOST_LEVELS]
    assert not matrix[:, 0].any()


def test_a_sparse_category_is_encoded_like_a_dense_one():
    X = np.column_stack([np.arange(12) % 2, np.arange(12) % 3, np.arange(12)]).astype(float)
    dense = Design.learn(make_dataset(X, categorical=[1]))[1]
    stored = Design.learn(make_dataset(sparse.csr_array(X), categorical=[1]))[1]
    np.testing.assert_array_equal(stored.toarray(), dense)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_one_odd_row_makes_a_column_vary(form):
    X = np.tile([7.0, 0, np.nan, 0, 1], (200, 1))
    X[101, 3:] = 1, np.nan
    assert varying(make_dataset(form(X))).tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("tick", [0.0, 1.0, 1e-200])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_ticks_and_blanks_stay_two_values(form, tick):
    ticked = np.arange(20) % 4 == 0
    data = make_dataset(form(np.where(ticked, tick, np.nan)[:, np.newaxis]))
    matrix = sparse.csr_array(Design.learn(data, standardize=True)[1]).toarray()[:, 0]
    assert matrix.std() == pytest.approx(1)
    assert len(set(matrix[ticked])) == len(set(matrix[~ticked])) == 1


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_sparse_column_in_extreme_units_is_standardised(unit):
    column = np.array([[0.0], [0], [1], [3]])
    matrix = Design.learn(make_dataset(sparse.csr_array(column * unit)), standardize=True)[1]
    np.testing.assert_allclose(matrix.toarray(), column / column.std())
