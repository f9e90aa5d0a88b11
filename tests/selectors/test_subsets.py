import itertools

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from mlxtend.feature_selection import SequentialFeatureSelector as Floating
from sklearn import feature_selection
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

from featsift import ExhaustiveSelector, InputError, SequentialFeatureSelector
from featsift.data.intake import make_dataset
from featsift.models.linear import problem
from featsift.search import trial
from tests.selectors.checks import assert_passes_estimator_checks
from tests.selectors.tables import FOLDS, messy, regression


class SlowRidge(Ridge):
    """A subclass gets no fast path."""


@pytest.mark.parametrize("selector", [SequentialFeatureSelector, ExhaustiveSelector])
def test_estimator_checks(selector):
    size = "max_features" if selector is ExhaustiveSelector else "n_features_to_select"
    assert_passes_estimator_checks(selector(Ridge(), cv=2, n_jobs=1, **{size: 1}))


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("kind", ["collinear", "wide", "units"])
@pytest.mark.parametrize("estimator", [Ridge(), LinearRegression()])
def test_the_fast_path_chooses_what_scikit_learn_chooses(estimator, kind, direction):
    X, y = regression(kind)
    options = {"n_features_to_select": 5, "direction": direction, "cv": FOLDS}
    peer = feature_selection.SequentialFeatureSelector(estimator, **options).fit(X, y)
    ours = SequentialFeatureSelector(estimator, **options).fit(X, y)
    np.testing.assert_array_equal(ours.get_support(), peer.get_support())


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_any_estimator_chooses_what_scikit_learn_chooses(direction):
    X, y = regression("plain")
    options = {"n_features_to_select": 0.5, "direction": direction, "cv": FOLDS}
    peer = feature_selection.SequentialFeatureSelector(KNeighborsClassifier(), **options)
    ours = SequentialFeatureSelector(KNeighborsClassifier(), **options)
    np.testing.assert_array_equal(ours.fit(X, y > 0).support_, peer.fit(X, y > 0).support_)


@pytest.mark.parametrize(
    ("estimator", "kind", "forward"),
    [
        (Ridge(), "wide", True),
        (Ridge(), "wide", False),
        (LinearRegression(), "collinear", True),
        (KNeighborsClassifier(), "plain", True),
        (KNeighborsClassifier(), "plain", False),
    ],
)
def test_floating_search_finds_mlxtends_subsets(estimator, kind, forward):
    X, y = regression(kind, seed=3)
    y, size = y > 0 if kind == "plain" else y, 6 if forward else 2
    peer = Floating(estimator, size, forward=forward, floating=True, cv=FOLDS).fit(X, y)
    ours = SequentialFeatureSelector(
        estimator,
        n_features_to_select=size,
        direction="forward" if forward else "backward",
        floating=True,
        cv=FOLDS,
    ).fit(X, y)
    assert tuple(ours.get_support(indices=True)) == peer.k_feature_idx_
    for k, found in peer.subsets_.items():
        assert ours.subsets_[k]["feature_idx"] == found["feature_idx"]
        assert ours.subsets_[k]["avg_score"] == pytest.approx(found["avg_score"])


@pytest.mark.parametrize("widest", [0, 1000])
@pytest.mark.parametrize(
    ("intercept", "options"),
    [
        (True, {"scoring": "neg_root_mean_squared_error", "direction": "backward"}),
        (False, {"scoring": "neg_mean_squared_error", "cv": ShuffleSplit(2, random_state=0)}),
        (True, {"feature_groups": [["gaps", "z"]], "keep": "x"}),
    ],
)
def test_fast_scores_equal_real_fits_with_weights_gaps_and_categories(
    monkeypatch, widest, intercept, options
):
    monkeypatch.setattr(problem, "WIDEST_FORMED", widest)
    table = messy(60).assign(z=np.sin(np.arange(60)), w=np.arange(60) % 3 + 0.5)
    table["y"] = (table["y"] == "yes") + table["z"] + table["x"] ** 2
    fast, slow = (
        SequentialFeatureSelector(kind(fit_intercept=intercept), n_features_to_select=2, **options)
        .fit(table, "y", sample_weight="w")
        .subsets_
        for kind in (Ridge, SlowRidge)
    )
    assert fast.keys() == slow.keys()
    for size in slow:
        assert fast[size]["feature_names"] == slow[size]["feature_names"]
        np.testing.assert_allclose(fast[size]["cv_scores"], slow[size]["cv_scores"])


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_fast_path_fits_nothing(monkeypatch, direction):
    monkeypatch.setattr(Ridge, "fit", None)
    selector = SequentialFeatureSelector(Ridge(), direction=direction).fit(*regression("plain"))
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_tolerance_is_measured_against_a_real_baseline(direction):
    X = np.random.default_rng(0).normal(size=(60, 4))
    selector = SequentialFeatureSelector(LinearRegression(), tol=0.001, direction=direction)
    assert selector.fit(X[:, :3], X[:, :3].sum(axis=1)).support_.all()
    assert (
        not selector.set_params(tol=0.1 if direction == "forward" else -0.1)
        .fit(X[:, :3], X[:, 3])
        .n_features_
    )


def test_forced_columns_stay_and_groups_move_together():
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=2, keep=[6], feature_groups=[[0, 5]]
    )
    assert selector.fit(*regression("plain")).get_support(indices=True).tolist() == [0, 5, 6]


@pytest.mark.parametrize("estimator", [LGBMClassifier(n_estimators=20), LogisticRegression()])
def test_a_category_is_selected_and_a_constant_never(estimator):
    selector = SequentialFeatureSelector(estimator, n_features_to_select=4, cv=2).fit(messy(), "y")
    assert selector.subsets_[1]["feature_names"] == ("town",)
    assert selector.get_feature_names_out().tolist() == ["gaps", "town", "x"]


def test_groups_keep_a_group_level_column_from_looking_useful():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 8)
    X = np.column_stack([rng.normal(size=30)[groups], rng.normal(size=240)])
    y = 1.5 * rng.normal(size=30)[groups] + X[:, 1]
    tree = DecisionTreeRegressor(min_samples_leaf=5)
    selector = SequentialFeatureSelector(tree, n_features_to_select=1)
    assert selector.fit(X, y).support_.tolist() == [True, False]
    assert selector.fit(X, y, groups=groups).support_.tolist() == [False, True]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_order_is_best_first_beyond_the_size(direction):
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=2, direction=direction)
    choice = selector._choose(make_dataset(*regression("plain")))
    assert (choice.order[:3].tolist(), len(choice.order), choice.size) == ([0, 1, 2], 7, 2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("selector", [SequentialFeatureSelector, ExhaustiveSelector])
def test_a_search_that_can_score_nothing_says_why(selector):
    X, y = regression("plain")
    with pytest.raises(InputError, match="NaN on every fold"):
        selector(Ridge(), cv=3).fit(X[:3, :3], y[:3])
    with pytest.raises(InputError, match="n_neighbors"):
        selector(KNeighborsClassifier(500), scoring="accuracy").fit(X[:, :2], y > 0)


@pytest.mark.parametrize("selector", [SequentialFeatureSelector, ExhaustiveSelector])
def test_an_interrupted_search_keeps_what_it_had_found(selector):
    def impatient(model, X, y):
        if X.shape[1] == 3:
            raise KeyboardInterrupt
        return model.score(X, y)

    search = selector(Ridge(), scoring=impatient, cv=2, n_jobs=1)
    with pytest.raises(KeyboardInterrupt):
        search.fit(*regression("plain"))
    assert search.interrupted_
    assert search.get_support(indices=True).tolist() == [0, 1]
    assert search.trace_.steps == ["+ x0", "+ x1"]


@pytest.mark.parametrize("estimator", [LinearRegression(), SlowRidge()])
def test_exhaustive_search_finds_the_best_of_all_subsets(estimator):
    X, y = regression("collinear")
    subsets = [s for size in (2, 3) for s in itertools.combinations(range(5), size)]
    best = max(subsets, key=lambda s: cross_val_score(estimator, X[:, s], y, cv=FOLDS).mean())
    ours = ExhaustiveSelector(estimator, min_features=2, max_features=3, cv=FOLDS).fit(X[:, :5], y)
    assert tuple(ours.get_support(indices=True)) == best


def test_too_many_subsets_are_refused_with_their_count():
    X = np.random.default_rng(0).normal(size=(20, 40))
    with pytest.raises(InputError, match="1,099,511,627,775 subsets"):
        ExhaustiveSelector(Ridge()).fit(X, X[:, 0])


def test_processes_give_the_same_scores_as_one_thread(monkeypatch):
    monkeypatch.setattr(trial, "SECONDS_TO_START", 0)
    one, two = (
        SequentialFeatureSelector(DecisionTreeRegressor(max_features=1), cv=2, n_jobs=n_jobs)
        .fit(*regression("plain"))
        .trace_
        for n_jobs in (1, 2)
    )
    assert one == two


@pytest.mark.parametrize(
    "options",
    [
        {"direction": "up"},
        {"n_features_to_select": 0},
        {"tol": -1},
        {"scoring": "r3"},
        {"keep": "z"},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        SequentialFeatureSelector(Ridge(), **options).fit(*regression("plain"))
