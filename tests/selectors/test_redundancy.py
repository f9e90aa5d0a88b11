import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_regression
from sklearn.metrics import mutual_info_score

from featsift import MRMR, InputError, RedundancyFilter
from tests.scores.causes import driven_by_two
from tests.selectors.checks import assert_passes_estimator_checks


@pytest.mark.parametrize("selector", [MRMR(2), MRMR(2, "jmi"), RedundancyFilter()], ids=repr)
def test_estimator_checks(selector):
    why = "weights are relative, so they do not add to the rows that set the number of bins"
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    binned = getattr(selector, "criterion", "") == "jmi"
    assert_passes_estimator_checks(selector, dict.fromkeys(checks, why) if binned else None)


def correlated(n=3000, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5)) @ rng.normal(size=(5, 12)) + rng.normal(size=(n, 12))
    return X, X[:, :4] @ [1, -1, 0.5, 0.5] + rng.normal(size=n)


def greedy(first, merit, k):
    picks = [int(np.argmax(first))]
    while len(picks) < k:
        picks.append(max(set(range(len(first))) - set(picks), key=lambda j: merit(j, picks)))
    return picks


def test_fcq_matches_a_naive_twin():
    X, y = correlated()
    f, r = f_regression(X, y)[0], np.abs(np.corrcoef(X.T))
    assert MRMR(8).fit(X + 1e9, y).order_.tolist() == greedy(
        f, lambda j, picks: f[j] / r[j, picks].mean(), 8
    )


@pytest.mark.parametrize("criterion", ["mid", "jmi", "cmim"])
def test_information_criteria_match_a_naive_twin(criterion):
    X, y = correlated()
    X, y = np.digitize(X, [-1, 1]), (y > 0).astype(int)
    alone = [mutual_info_score(x, y) for x in X.T]

    def merit(j, picks):
        joint = np.array([mutual_info_score(3 * X[:, j] + X[:, s], y) for s in picks])
        shared = np.mean([mutual_info_score(X[:, j], X[:, s]) for s in picks])
        return {
            "mid": alone[j] - shared,
            "jmi": joint.sum(),
            "cmim": min(joint - np.take(alone, picks)),
        }[criterion]

    assert MRMR(6, criterion).fit(X, y).order_.tolist() == greedy(alone, merit, 6)


@pytest.mark.parametrize("criterion", ["fcq", "mid", "jmi", "cmim"])
def test_mixed_kinds_skip_a_twin_and_an_identifier(criterion):
    rng = np.random.default_rng(1)
    x, level = rng.normal(size=900), rng.choice(list("abc"), 900)
    frame = pd.DataFrame(
        {
            "id": [f"r{i}" for i in range(900)],
            "x": x,
            "twin": x + rng.normal(0, 0.3, 900),
            "level": level,
            "flat": 1,
        }
    )
    y = x + 1.5 * (level == "b") + rng.normal(0, 0.5, 900) > 0.5
    assert MRMR(2, criterion).fit(frame, y).get_feature_names_out().tolist() == ["x", "level"]


def test_order_and_names_do_not_decide_what_survives():
    a, c = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    for order in itertools.permutations([("a", a), ("b", a + c), ("c", c)]):
        assert set(
            RedundancyFilter(0.6).fit(pd.DataFrame(dict(order))).get_feature_names_out()
        ) == {"a", "c"}


def test_of_twins_the_more_relevant_and_the_fuller_is_kept():
    rng = np.random.default_rng(2)
    x = rng.normal(size=500)
    frame = pd.DataFrame(
        {
            "two rows": np.where(np.arange(500) < 2, x, np.nan),
            "gappy": np.where(rng.random(500) < 0.4, np.nan, x),
            "blurred": x + rng.normal(0, 0.3, 500),
            "x": x,
        }
    )
    found = RedundancyFilter().fit(frame, x + rng.normal(size=500))
    assert found.stand_ins_ == {"gappy": ["x"], "blurred": ["x"]}
    assert "gappy" in RedundancyFilter().fit(frame).stand_ins_


def test_a_category_can_stand_in_for_a_relabelled_one():
    level = np.random.default_rng(3).integers(4, size=200)
    frame = pd.DataFrame(
        {
            "a": np.array(list("abcd"))[level],
            "b": np.array(list("wxyz"))[level],
            "x": np.arange(200) % 7,
        }
    )
    assert RedundancyFilter().fit(frame).stand_ins_ == {"b": ["a"]}


def test_vif_leaves_every_factor_within_the_threshold_and_names_a_sums_terms():
    X, y = correlated(500)
    kept = RedundancyFilter(3, "vif").fit_transform(X, y)
    assert 3 < kept.shape[1] < 12 and np.diag(np.linalg.inv(np.corrcoef(kept.T))).max() <= 3
    parts = np.random.default_rng(4).normal(size=(300, 4))
    found = RedundancyFilter(method="vif").fit(np.column_stack([parts[:, :3].sum(axis=1), parts]))
    assert {name: set(by) for name, by in found.stand_ins_.items()} == {"x0": {"x1", "x2", "x3"}}


def test_a_wide_table_never_needs_a_square_matrix():
    X = np.random.default_rng(5).normal(size=(40, 5000))
    RedundancyFilter().fit(X[:, :5])
    tracemalloc.start()
    kept = RedundancyFilter().fit(X).n_features_
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kept == 5000 and peak < 5000**2 * 8 / 3


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_ruling_out_pairs_early_misses_none(threshold):
    rng = np.random.default_rng(11)
    X = rng.normal(size=(150, 700))
    X[:, 350:] = rng.choice([-1, 1], 350) * X[:, :350] + rng.uniform(0.3, 2, 350) * X[:, 350:]
    kept = RedundancyFilter(threshold).fit(X).get_support()
    close = np.abs(np.corrcoef(X.T) - np.eye(700)) > threshold
    assert not close[kept][:, kept].any()
    assert close[~kept][:, kept].any(axis=1).all()


@pytest.mark.parametrize("selector", [MRMR(2), MRMR(2, "jmi"), RedundancyFilter()])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_ticks_units_and_infinities_change_nothing(selector, unit):
    rng = np.random.default_rng(12)
    a, noise, error = rng.normal(size=(3, 400))
    ticked = rng.random(400) < 0.4
    X = np.column_stack([a, a + noise / 3, np.where(ticked, 1, np.nan)]) * unit
    X[a.argmax(), 0] = np.inf
    y = (a + 2 * ticked + error / 5) * unit
    assert selector.fit(X, y).get_support().tolist() == [True, False, True]


@pytest.mark.parametrize("kind", ["count", "survival", "several"])
def test_mrmr_takes_other_kinds_of_target_or_refuses_by_name(kind):
    X, y, keywords = driven_by_two(kind, np.random.default_rng(13))
    assert MRMR(2).fit(X, y, **keywords).get_support(indices=True).tolist() == [0, 1]
    assert RedundancyFilter().fit(X, y, **keywords).get_support().all()
    with pytest.raises(InputError, match=f"jmi needs .* {kind}"):
        MRMR(2, "jmi").fit(X, y, **keywords)


def test_a_category_of_noise_does_not_win_for_being_unlike_the_picks():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        a, b, noise = rng.normal(size=(3, 600))
        table = pd.DataFrame({"a": a, "b": b, "level": rng.choice(list("pqr"), 600)})
        assert MRMR(2).fit(table, a + 0.5 * b + noise).support_.tolist() == [True, True, False]
