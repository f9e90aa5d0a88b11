import numpy as np
import pandas as pd
import pytest
import scipy.io
from lightgbm import LGBMClassifier
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from featsift import Boruta
from tests.selectors.checks import assert_passes_estimator_checks
from tests.tables import MADELON_RELEVANT


def test_estimator_checks():
    reason = "random bags of repeated rows are not bags of weighted rows"
    failures = {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }
    assert_passes_estimator_checks(Boruta(max_iter=16), failures)


def test_three_terms_of_a_sum_are_all_confirmed():
    X = np.random.default_rng(0).normal(size=(60, 3))
    assert Boruta().fit(X, X.sum(axis=1)).status_.tolist() == ["confirmed"] * 3


def test_noise_is_seldom_confirmed():
    confirmed = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        confirmed += Boruta().fit(rng.normal(size=(200, 50)), rng.normal(size=200)).n_features_
    assert confirmed <= 3


@pytest.mark.parametrize("estimator", [None, RandomForestClassifier(20)])
def test_a_weak_binary_signal_is_not_drowned_by_continuous_noise(estimator):
    rng = np.random.default_rng(1)
    y, X = rng.integers(2, size=800), rng.normal(size=(800, 6))
    X[:, 0] = np.where(rng.random(800) < 0.68, y, 1 - y)
    assert Boruta(estimator, max_iter=12).fit(X, y).get_support(indices=True).tolist() == [0]


def test_a_pure_interaction_is_found():
    X = np.random.default_rng(2).normal(size=(1500, 20))
    assert Boruta().fit(X, X[:, 3] * X[:, 7] > 0).get_support(indices=True).tolist() == [3, 7]


def test_an_early_stop_tells_one_story():
    X = np.random.default_rng(3).normal(size=(60, 6))
    found = Boruta(max_iter=10).fit(X, X @ [2, 0.7, 0.5, 0.3, 0, 0])
    assert found.history_.shape == (10, 6) and found.n_features_ == found.support_.sum() >= 1
    for status, mask, rank in [
        ("confirmed", found.support_, 1),
        ("tentative", found.support_weak_, 2),
    ]:
        assert (
            (found.status_ == status).tolist() == mask.tolist() == (found.ranking_ == rank).tolist()
        )
    assert (
        found.hits_.tolist()
        == (found.history_ > found.shadow_history_[:, None]).sum(axis=0).tolist()
    )
    assert found.support_.tolist() == (stats.binom.sf(found.hits_ - 1, 10, 0.5) < 0.01 / 6).tolist()


def test_a_category_reaches_lightgbm_and_the_estimator_is_untouched():
    rng = np.random.default_rng(4)
    y = rng.integers(2, size=200)
    frame = pd.DataFrame(
        {"c": pd.Categorical(np.array(["u", "v"])[y]), "noise": rng.normal(size=200)}
    )
    estimator = LGBMClassifier(n_estimators=7, random_state=5)
    before = estimator.get_params()
    assert Boruta(estimator).fit(frame, y).get_feature_names_out().tolist() == ["c"]
    assert estimator.get_params() == before and not hasattr(estimator, "booster_")


def test_group_level_noise_is_not_confirmed_once_groups_are_given():
    rng = np.random.default_rng(5)
    groups = np.arange(600) // 15
    X = np.column_stack([rng.normal(size=600), rng.normal(size=(40, 4))[groups]])
    y = X[:, 0] + 1.5 * rng.normal(size=40)[groups]
    assert Boruta().fit(X, y).n_features_ > 2
    assert Boruta().fit(X, y, groups=groups).get_support(indices=True).tolist() == [0]


def test_madelon(shared):
    file = scipy.io.loadmat(shared / "data" / "madelon.mat")
    confirmed = set(Boruta().fit(file["X"], file["Y"]).get_support(indices=True))
    assert confirmed >= MADELON_RELEVANT and len(confirmed) <= 21


def test_a_tick_box_is_not_taken_for_a_constant():
    y = np.arange(200) % 2
    frame = pd.DataFrame(
        {"tick": np.where(y, "x", None), "noise": np.random.default_rng(6).normal(size=200)}
    )
    assert Boruta().fit(frame, y).get_feature_names_out().tolist() == ["tick"]


def test_faint_columns_beside_strong_ones_are_confirmed_on_a_tall_table():
    rng = np.random.default_rng(11)
    X = rng.normal(size=(10_000, 30))
    y = X[:, :12] @ np.repeat([1, 0.1], [8, 4]) + rng.normal(size=10_000)
    assert Boruta().fit(X, y).get_support(indices=True).tolist() == list(range(12))
