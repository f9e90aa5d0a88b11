import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.linear_model import Lasso
from sklearn.tree import DecisionTreeRegressor

from featsift import InputError, StabilitySelector, score
from tests.selectors.checks import assert_passes_estimator_checks
from tests.selectors.tables import messy

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 40))
y = 2 * X[:, 3] - 2 * X[:, 7] + 0.5 * rng.normal(size=200)


def test_estimator_checks():
    reason = "halves of repeated rows are not halves of weighted rows"
    name = "check_sample_weight_equivalence_on_{}_data"
    expected = {name.format(form): reason for form in ("dense", "sparse")}
    assert_passes_estimator_checks(StabilitySelector(n_resamples=4, n_jobs=1), expected)


@pytest.mark.parametrize(
    ("options", "form", "target"),
    [
        ({}, np.asarray, y),
        ({}, sparse.csr_array, y),
        ({}, np.asarray, y > 1),
        ({}, np.asarray, np.digitize(y, [-1, 1])),
        ({"sampling": "bootstrap"}, np.asarray, y),
        ({"sampling": "subsample", "weakness": 0.5}, np.asarray, y),
        (
            {"estimator": Lasso(), "param_grid": {"alpha": [0.01, 1]}, "weakness": 0.8},
            np.asarray,
            y,
        ),
        ({"estimator": Lasso(0.1), "weakness": 0.8}, sparse.csr_array, y),
        ({"estimator": DecisionTreeRegressor()}, np.asarray, y),
    ],
)
def test_the_signal_is_found_in_any_units(options, form, target):
    selector = StabilitySelector(n_resamples=20, threshold=0.95, max_features=3, **options)
    selector.fit(form(X * np.geomspace(1e-6, 1e6, 40)), target)
    assert selector.get_support(indices=True).tolist() == [3, 7]
    assert selector.paths_.sum(axis=1) == pytest.approx([1, 2, 3], abs=0.5)


@pytest.mark.parametrize(
    ("sampling", "threshold", "q", "factor"),
    [("subsample", 0.75, 4, 2), ("pairs", 0.75, 6, 1 / 0.98), ("pairs", 0.9, 9, 0.44 / 1.02)],
)
def test_each_fit_stops_where_the_published_bound_is_met(sampling, threshold, q, factor):
    selector = StabilitySelector(sampling=sampling, threshold=threshold).fit(X, y)
    assert selector.max_features_ == q
    assert selector.frequencies_.sum() == pytest.approx(q)
    assert selector.bound_ == pytest.approx(factor * q**2 / 40)


@pytest.mark.parametrize(("classes", "p"), [(False, 50), (True, 50), (False, 2), (False, 4)])
def test_picks_on_noise_are_within_the_bound(classes, p):
    selector, picks = StabilitySelector(n_resamples=30, n_jobs=1), []
    for seed in range(12):
        noise = np.random.default_rng(seed).normal(size=(200, p + 1))
        target = noise[:, 0] > 0 if classes else noise[:, 0]
        picks.append(selector.fit(noise[:, 1:], target).n_features_)
    assert np.mean(picks) <= selector.bound_ <= 1


def test_weakness_gives_a_weaker_column_its_turn():
    target = 2 * X[:, 0] + 1.3 * X[:, 1]
    plain, randomised = (
        StabilitySelector(max_features=1, weakness=weakness).fit(X[:, :2], target).frequencies_[1]
        for weakness in (1, 0.3)
    )
    assert (plain, randomised) == pytest.approx((0, 0.25), abs=0.1)


def test_groups_keep_group_level_noise_out():
    groups = np.repeat(np.arange(20), 10)
    table, target = X[groups, 1:] + 0.01 * X[:, 1:], X[groups, 0] + 0.01 * y
    selector = StabilitySelector(n_resamples=20)
    assert selector.fit(table, target).n_features_ > selector.bound_
    assert selector.fit(table, target, groups=groups).n_features_ == 0


def test_a_category_counts_as_one_column():
    selector = StabilitySelector(n_resamples=10).fit(messy(), "y")
    assert selector.frequencies_.tolist() == [0, 0, 1, 0, 0]


@pytest.mark.parametrize("estimator", [None, LGBMClassifier(n_estimators=5, min_child_samples=5)])
def test_weakness_keeps_a_categorys_levels_apart(estimator):
    selector = StabilitySelector(estimator, n_resamples=10, weakness=0.3, max_features=1)
    table = messy(300).assign(y=lambda t: t["town"] == t["town"].mode()[0])
    assert selector.fit(table, "y").frequencies_[2] == 1


def test_the_worker_count_changes_nothing():
    one, two = (StabilitySelector(n_resamples=10, weakness=0.5, n_jobs=n).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(one.paths_, two.paths_)


@pytest.mark.parametrize(
    "options", [{"threshold": 0.5}, {"expected_false": 1e-4}, {"sampling": "x"}, {"weakness": 0}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        StabilitySelector(**options).fit(X, y)


def test_columns_that_each_mark_one_of_many_classes_are_stable():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 40)), np.arange(1200) % 12
    X[:, :3] += 1.5 * np.eye(12)[y, :3]
    assert StabilitySelector().fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]


def test_nearly_collinear_adjusted_columns_explain_all_that_they_span():
    wide = np.random.default_rng(1).normal(size=(200, 400))
    target = wide[:, :3].sum(axis=1) + wide[:, -1]
    wide[:, -1] = wide[:, 2] + 1e-4 * wide[:, 1]
    frequencies = score(wide[:, :-1], target, "stability", adjust=[2]).values
    assert frequencies[1] > 0.9
    frequencies = score(wide, target, "stability", adjust=[2, 399]).values
    assert frequencies[0] > 0.9 and frequencies[1] < 0.3
