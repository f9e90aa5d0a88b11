"""Every p-value keeps its level on noise, and still finds what is there."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from scipy import signal, stats

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.scores.marginal import marginal_log_pvalues
from featsift.search.catalogue import METHODS

# `conditional` tests each column given the others, and has designs of its own.
TESTS = [name for name, method in METHODS.items() if method.check or method.dependent_rows]
TESTS = [name for name in (*TESTS, "xi", "chi2", "distance_correlation") if name != "conditional"]


def noise(design, rng, p):
    """Columns, a hidden number that has no link with them, the share of positives, and roles."""
    n, share, roles = 200, 0.5, {}
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    if design == "ties":
        X, y = X.round(), y.round()
    elif design == "skew":
        X, y, share = np.exp(X), np.exp(y), 0.05
    elif design == "rare":
        X, share = np.maximum(X - 1.3, 0), 0.05
    elif design == "weights":
        roles["sample_weight"] = rng.integers(1, 30, n) ** 2 * 100
    elif design == "copies":
        rows = rng.integers(60, size=4 * n)
        X, y = X[rows], y[rows]
    elif design == "groups":
        roles["groups"] = groups = rng.integers(30, size=n)
        X, y = X[groups] + X / 2, y[groups] + y / 2
    elif design == "time":
        X, y = (signal.lfilter([1], [1, -0.8], part, axis=0) for part in (X, y))
        roles["time"] = np.arange(n)
    elif design == "adjust":
        z = rng.normal(size=n)
        X, y, roles["adjust"] = np.column_stack([X + z[:, np.newaxis], z]), y + z, [p]
    return X - X.min(), y, share, roles


def target(name, y, share):
    """The hidden number as a rare class if the design has one, or as what the score takes."""
    kinds, positive = METHODS[name].kinds, y > np.quantile(y, 1 - share)
    if kinds == ("survival",):
        return {"y": y.max() - y + 1, "event": positive}
    numeric = share == 0.5 and METHODS[name].takes("regression") and name != "anova"
    return {"y": y + 0.5 if numeric else positive}


@pytest.mark.parametrize(
    "design", ["plain", "ties", "skew", "rare", "weights", "copies", "groups", "time", "adjust"]
)
@pytest.mark.parametrize("name", TESTS)
def test_pvalues_keep_their_level(name, design):
    method, found = METHODS[name], []
    if design in ("weights", "adjust") and not getattr(method, design):
        pytest.skip("refused")
    for rng in map(np.random.default_rng, range(6)):
        X, y, share, roles = noise(design, rng, 700)
        found.append(fs.score(X, method=name, **target(name, y, share), **roles).pvalues)
    pvalues = np.concatenate(found)
    assert np.mean(pvalues < 0.05) < 0.068
    assert np.sum(pvalues < 0.001) <= 13  # 4.2 are expected
    if design == "plain" and name != "chi2_counts":
        assert np.mean(pvalues < 0.05) > 0.02


def test_the_level_is_tested_of_every_score_that_has_one():
    X, y, share, _ = noise("plain", np.random.default_rng(0), 3)
    others = [name for name, m in METHODS.items() if m.family == "filter" and name not in TESTS]
    tested = [n for n in others if fs.score(X, method=n, **target(n, y, share)).pvalues is not None]
    assert set(tested) <= {"conditional"}


@pytest.mark.parametrize("design", ["skew", "weights", "copies", "groups", "time", "adjust"])
@pytest.mark.parametrize("name", ["pearson", "spearman", "score_test"])
def test_a_real_link_is_still_found(name, design):
    X, y, _, roles = noise(design, np.random.default_rng(1), 20)
    X[:, 0] += 1.5 * y
    assert (
        fs.ScoreSelector(name, fdr=0.05, adjust=roles.pop("adjust", None))
        .fit(X, y, **roles)
        .get_support()[0]
    )


def test_skewed_noise_and_a_class_of_ten_keep_nothing():
    y, kept = np.arange(100) < 10, 0
    for rng in map(np.random.default_rng, range(60)):
        X = rng.lognormal(size=(100, 1500))
        kept += fs.ScoreSelector("anova", fdr=0.05).fit(X, y).n_features_ > 0
    assert kept <= 6


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csc_array])
def test_a_skewed_tail_is_near_the_share_of_all_permutations(form):
    x = np.append(np.random.default_rng(2).lognormal(size=25) ** 1.5, np.zeros(25))
    positives = np.argsort(-x)[[0, 1, 3, 9]]
    sums = x[list(itertools.combinations(range(50), 4))].sum(axis=1) - 4 * x.mean()
    exact = np.mean(np.abs(sums) >= x[positives].sum() - 4 * x.mean() - 1e-9)
    y = np.isin(np.arange(50), positives)
    assert stats.f_oneway(x[y], x[~y]).pvalue < exact / 100
    assert exact / 1.5 < fs.score(form(x[:, np.newaxis]), y, "anova").pvalues[0] < 4 * exact


def test_normal_columns_keep_the_textbooks_pvalue_with_a_rare_class():
    X, y = stats.norm.ppf(np.arange(1, 101) / 101)[:, np.newaxis], np.arange(100) % 13 > 11
    y[-5:] = True
    expected = stats.f_oneway(X[y], X[~y]).pvalue
    assert expected < 0.01
    assert_allclose(fs.score(X, y, "anova").pvalues, expected)


def test_with_groups_the_pvalue_is_the_jackknifes_where_slopes_differ_by_group():
    rng = np.random.default_rng(3)
    groups, x = np.arange(600) // 50, rng.normal(size=600)
    y = x * rng.normal(0.5, 1, 12)[groups] + rng.normal(size=600)
    slope = np.polyfit(x, y, 1)[0]
    without = [np.polyfit(x[groups != g], y[groups != g], 1)[0] for g in range(12)]
    t = slope / np.sqrt(11 / 12 * np.square(without - slope).sum())
    found = fs.score(x[:, np.newaxis], y, "pearson", groups=groups).pvalues
    assert_allclose(found, 2 * stats.t.sf(abs(t), 11))


def test_random_walks_are_no_evidence():
    found = []
    for rng in map(np.random.default_rng, range(20)):
        walks = rng.normal(size=(300, 101)).cumsum(axis=0)
        found.append(fs.score(walks[:, 1:], walks[:, 0], "pearson", time=np.arange(300)).pvalues)
    assert np.mean(np.array(found) < 0.05) < 0.08


@pytest.mark.parametrize("role", ["groups", "time"])
def test_too_few_units_are_refused(role):
    X, y, _, _ = noise("plain", np.random.default_rng(0), 2)
    with pytest.raises(fs.InputError, match=f"too few groups to test: {role} has 4"):
        fs.score(X, y, "pearson", **{role: np.arange(200) // 50})


def test_the_scale_of_weights_changes_nothing_and_repeats_are_rows():
    X, y, _, roles = noise("weights", np.random.default_rng(4), 50)
    weights = roles["sample_weight"] // 100
    small, large = (fs.score(X, y, "pearson", sample_weight=weights * s) for s in (1e-3, 1000))
    assert_allclose(small.pvalues, large.pvalues)
    expected = stats.pearsonr(X[:, 0].repeat(weights), y.repeat(weights)).pvalue
    assert_allclose(fs.score(X, y, "pearson", repeats=weights).pvalues[0], expected, rtol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_copies_in_a_tall_table_count_once(form):
    rng = np.random.default_rng(5)
    X, y = rng.integers(9, size=(10_000, 20)), rng.integers(2, size=10_000)
    copied = fs.score(form(X.repeat(4, axis=0)), y.repeat(4), "anova")
    assert_allclose(copied.pvalues, fs.score(X, y, "anova").pvalues, rtol=1e-6)


@pytest.mark.parametrize("design", ["skew", "weights", "groups", "time"])
@pytest.mark.parametrize("name", ["pearson", "spearman", "score_test"])
def test_sparse_columns_get_the_pvalues_of_dense_ones(name, design):
    X, y, _, roles = noise(design, np.random.default_rng(6), 60)
    X[np.quantile(X, 0.8) > X] = 0
    dense, sparse = (fs.score(form, y, name, **roles) for form in (X, scipy.sparse.csr_array(X)))
    assert_allclose(sparse.pvalues, dense.pvalues, rtol=1e-2)


def test_qvalues_are_benjamini_and_hochbergs():
    X, y, _, _ = noise("plain", np.random.default_rng(7), 40)
    X[:, 0], X[:, 1] = 1, X[:, 1] + y / 3
    scores = fs.score(X, y, "pearson")
    assert_allclose(scores.qvalues, [np.nan, *stats.false_discovery_control(scores.pvalues[1:])])


@pytest.mark.parametrize("binned", [False, True])
def test_the_marginal_test_finds_trends_curves_levels_and_blanks(binned):
    rng = np.random.default_rng(8)
    X = rng.normal(size=(1000, 205))
    X[:, 2], X[:, 4] = rng.integers(12, size=1000), 1
    blank = rng.random(1000) < 0.3
    y = X[:, 0] / 2 + np.cos(3 * X[:, 1]) + X[:, 2] % 2 + blank + rng.normal(size=1000)
    X[blank, 3] = np.nan
    data = make_dataset(X, y, categorical=[2])
    if binned:
        assert data.bins.counts[2] == 13
    pvalues = np.exp(marginal_log_pvalues(data))
    assert pvalues[:4].max() < 1e-9 and pvalues[4] == 1 and np.mean(pvalues[5:] < 0.05) < 0.09
