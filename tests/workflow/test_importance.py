import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import inspection
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import train_test_split

from featsift import InputError, permutation_importance
from tests.selectors.tables import messy

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 3))
y = 2 * X[:, 0] + X[:, 1] + rng.normal(size=400)
model = LinearRegression().fit(X, y)


def test_weighted_losses_agree_with_scikit_learn():
    options = {"scoring": "neg_mean_absolute_error", "n_repeats": 30, "random_state": 0}
    options["sample_weight"] = np.where(X[:, 0] > 1, 9, 1)
    peer = inspection.permutation_importance(model, X, y, **options)
    ours = permutation_importance(model, X, y, **options)
    np.testing.assert_allclose(ours.values, peer.importances_mean, rtol=0.06, atol=0.01)
    np.testing.assert_allclose(ours.errors, peer.importances_std, rtol=0.5)


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize(
    "form",
    [
        lambda X: pd.DataFrame(X, index=np.arange(400)[::-1]),
        pl.DataFrame,
        lambda X: pa.table(list(X.T), names=list("abc")),
        sparse.csr_matrix,
        sparse.coo_array,
    ],
)
def test_the_model_sees_the_callers_kind_of_table(form):
    table, seen = form(X), set()

    def scoring(model, X, y):
        seen.add(type(X))
        return model.score(X, y)

    values = permutation_importance(model, table, y, scoring=scoring).values
    np.testing.assert_allclose(values, permutation_importance(model, X, y).values)
    assert seen == {type(table)}


def test_a_named_target_with_gaps_and_a_category_column():
    table = messy()
    fitted = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    fitted.fit(table.drop(columns="y"), table["y"])
    table.loc[3, "y"] = None
    before = table.copy()
    scores = permutation_importance(fitted, table, "y", n_repeats=2)
    assert (scores.top(1), scores.values[0], len(scores)) == (["town"], 0, 4)
    pd.testing.assert_frame_equal(table, before)


def test_correlated_columns_are_shuffled_together_on_request():
    twins = np.column_stack([X, X[:, 0], X[:, 0]])
    fitted = Ridge().fit(twins, y)
    assert permutation_importance(fitted, twins, y).top(1) == ["x1"]
    joined = permutation_importance(fitted, twins, y, correlated=0.9)
    assert joined.top(3) == ["x0", "x3", "x4"]
    assert joined.notes[:2] == ["shuffled with 'x3', 'x4'", ""]
    named = permutation_importance(fitted, twins, y, feature_groups=[[0, 3, 4]])
    np.testing.assert_array_equal(named.values, joined.values)


def test_a_score_that_is_nan_is_an_error():
    with pytest.raises(InputError, match="scoring"):
        permutation_importance(model, X, y, scoring=lambda *_: np.nan)


def test_lstat_and_rm_lead_boston(shared):
    table = pd.read_csv(shared / "data" / "boston.csv").rename(columns=str.upper)
    train, test = train_test_split(table, test_size=0.3, random_state=0)
    forest = RandomForestRegressor(20, random_state=0).fit(
        train.drop(columns="MEDV"), train["MEDV"]
    )
    assert set(permutation_importance(forest, test, "MEDV", n_repeats=3).top(2)) == {"LSTAT", "RM"}


def test_the_positive_class_and_exposure_reach_the_scorer():
    from sklearn.linear_model import LogisticRegression, PoissonRegressor
    from sklearn.metrics import recall_score

    rng = np.random.default_rng(0)
    X, years, seen = rng.normal(size=(300, 2)), rng.uniform(1, 9, 300), []
    y = np.where(X[:, 0] + rng.normal(size=300) > 1, "fraud", "ok")
    model = LogisticRegression().fit(X, y)
    rare = permutation_importance(model, X, y, scoring="recall").values[0]
    common = permutation_importance(model, X, y, scoring="recall", positive="ok").values[0]
    shuffled = np.mean(model.predict(X) == "fraud")
    expected = recall_score(y, model.predict(X), pos_label="fraud") - shuffled
    assert rare == pytest.approx(expected, abs=0.05) and common < rare / 2
    with pytest.raises(InputError, match="positive has no use"):
        permutation_importance(model, X, y, positive="ok")

    def spy(model, X, y, sample_weight):
        seen.append((y, sample_weight))
        return 0.0

    counts = rng.poisson(years)
    model = PoissonRegressor().fit(X, counts / years)
    permutation_importance(model, X, counts, exposure=years, scoring=spy)
    np.testing.assert_allclose(seen[0], [counts / years, years])
