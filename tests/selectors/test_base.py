import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from featsift import RFE, InputError
from featsift.search.choice import Choice
from featsift.selectors.base import Selector, by_input_column
from tests.selectors.checks import assert_passes_estimator_checks


class FirstTwo(Selector):
    def __init__(self, task=None):
        self.task = task

    def _choose(self, data):
        self.task_, self.grouped_ = data.target.kind, data.groups is not None
        self.places_ = by_input_column(data, np.arange(data.n_columns), -1)
        return Choice(np.arange(data.n_columns), size=2)


@pytest.fixture
def table():
    ids = 2**60 + np.arange(12)
    return pl.DataFrame({"y": [0, 1] * 6, "id": ids, "town": list("abc") * 4, "z": ids % 5})


def test_estimator_checks():
    assert_passes_estimator_checks(FirstTwo())


def test_a_named_target_keeps_its_place_among_the_columns(table):
    selector = FirstTwo().fit(table, "y")
    assert selector.get_support().tolist() == [False, True, True, False]
    assert selector.places_.tolist() == [-1, 0, 1, 2]


def test_transform_finds_columns_by_name_and_leaves_them_untouched(table):
    selector = pickle.loads(pickle.dumps(FirstTwo().fit(table, "y")))
    assert selector.transform(table.select("town", "id")).equals(table.select("id", "town"))
    frame = table.to_pandas().astype({"town": "category"})
    picked = selector.set_output(transform="pandas").transform(frame)
    pd.testing.assert_frame_equal(picked, frame[["id", "town"]])


def test_transform_names_the_missing_column(table):
    with pytest.raises(InputError, match="'town'"):
        FirstTwo().fit(table, "y").transform(table.drop("town"))


def test_groups_are_routed_without_a_request():
    X = np.random.default_rng(0).normal(size=(30, 4))
    search = GridSearchCV(
        make_pipeline(FirstTwo(), Ridge()), {"ridge__alpha": [1]}, cv=GroupKFold(3)
    )
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(X, X[:, 0], groups=np.arange(30) // 5)
    assert search.best_estimator_[0].grouped_


def test_a_regressor_also_serves_counts_with_an_exposure():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(300, 3)), rng.uniform(1, 5, 300)
    claims = rng.poisson(years * np.exp(X[:, 1]))
    selector = RFE(PoissonRegressor(), n_features_to_select=1).fit(X, claims, exposure=years)
    assert selector.get_support().tolist() == [False, True, False]


@pytest.mark.parametrize("convert", [pl.DataFrame, pl.LazyFrame, pa.table])
def test_pandas_output_keeps_the_types_of_any_table(convert):
    cells = {"x": [0.5, 1.5, 2.5], "word": ["a", "b", "a"], "other": [1, 2, 3]}
    selector = FirstTwo().set_output(transform="pandas")
    picked = selector.fit_transform(convert(cells), [0, 1, 0])
    pd.testing.assert_frame_equal(picked, pd.DataFrame(cells)[["x", "word"]])
