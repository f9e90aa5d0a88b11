import numpy as np
import polars as pl
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

from featsift import InputError
from featsift.data.intake import make_dataset
from featsift.models.estimator import fit_estimator
from featsift.models.threads import native_threads
from tests.models.scoring import score

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 3))
y = 2 * X[:, 0] - X[:, 1] + rng.normal(size=150)
weights = rng.integers(1, 4, 150)


@pytest.mark.parametrize(
    "estimator",
    [
        LGBMClassifier(n_estimators=10),
        HistGradientBoostingClassifier(max_iter=10),
        LogisticRegression(),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
)
def test_any_estimator_learns_from_a_category_beside_gaps(estimator):
    town = np.array(list("uvw") * 50)
    table = pl.DataFrame({"x": np.where(X[:, 0] > 1, np.nan, X[:, 0]), "town": town})
    labels = np.where(town == "v", "yes", "no")
    fitted = fit_estimator(estimator, make_dataset(table, labels))
    assert score(fitted, make_dataset(table[1:], labels[1:])) == 1


def test_lightgbm_importance_is_gain():
    peer = LGBMRegressor(n_estimators=5, importance_type="gain", verbose=-1, n_jobs=1).fit(X, y)
    fitted = fit_estimator(LGBMRegressor(n_estimators=5), make_dataset(X, y))
    np.testing.assert_allclose(fitted.importances(), peer.feature_importances_)


def test_weights_reach_the_fit_and_the_score():
    data = make_dataset(X, y, repeats=weights)
    fitted = fit_estimator(make_pipeline(Ridge()), data)
    peer = Ridge().fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(fitted.read_importances(), abs(peer.coef_))
    error = mean_absolute_error(y, peer.predict(X), sample_weight=weights)
    assert score(fitted, data, "neg_mean_absolute_error") == pytest.approx(-error)


def test_an_estimator_without_weights_is_named():
    with pytest.raises(InputError, match="KNeighborsRegressor takes no sample_weight"):
        fit_estimator(KNeighborsRegressor(), make_dataset(X, y, sample_weight=weights))


def test_an_unseeded_estimator_is_seeded_in_its_copy_only():
    forest, data = RandomForestClassifier(3, n_jobs=-1), make_dataset(X, y > 0)
    first, second = (fit_estimator(forest, data).importances() for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert (forest.random_state, forest.n_jobs, hasattr(forest, "estimators_")) == (None, -1, False)


def test_thread_limits_are_restored():
    before = [pool["num_threads"] for pool in threadpool_info()]
    with native_threads(1), native_threads(2):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
    assert [pool["num_threads"] for pool in threadpool_info()] == before


def test_a_plain_regressor_is_refused_censored_times():
    with pytest.raises(InputError, match="Ridge does not suit censored times"):
        fit_estimator(Ridge(), make_dataset(X, np.exp(y), event=weights > 1))
