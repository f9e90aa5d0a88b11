"""Each filter against SciPy, scikit-learn, dcor or a naive twin."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import feature_selection, metrics
from sklearn.datasets import load_iris

import featsift as fs
from tests.scores.samples import awkward_columns, pairs

X, Y = awkward_columns()
TARGETS = {"continuous": Y, "tied": np.round(3 * Y) / 2, "binary": (Y > 0.4).astype(int)}
CLASSES = {"two": (Y > 0.4).astype(int), "four": np.digitize(Y, [-1, 0, 1.5])}
LAYOUTS = {"C": np.ascontiguousarray, "F": np.asfortranarray}


def assert_matches(scores, results):
    assert_allclose(scores.values, [result[0] for result in results], rtol=1e-9, atol=1e-13)
    assert_allclose(scores.pvalues, [result[1] for result in results], rtol=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("method", "peer"),
    [("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)],
)
def test_correlations_match_scipy(method, peer, target, layout):
    y = TARGETS[target]
    scores = fs.score(LAYOUTS[layout](X), y, method)
    assert_matches(scores, [peer(*pair) for pair in pairs(X, y)])
    assert scores.counts.tolist() == (~np.isnan(X)).sum(axis=0).tolist()


@pytest.mark.parametrize("n", [4, 9, 33, 34, 5000])
def test_kendall_is_exact_where_scipy_is(n):
    rng = np.random.default_rng(n)
    y = rng.normal(size=n)
    table = np.column_stack([rng.normal(size=n), rng.normal(size=n) - 0.1 * y])
    assert_matches(fs.score(table, y, "kendall"), [stats.kendalltau(x, y) for x in table.T])


@pytest.mark.parametrize("target", TARGETS)
def test_xi_matches_scipy_on_untied_columns(target):
    table, y = X[:, [0, 1, 6, 8]], TARGETS[target]
    assert_matches(
        fs.score(table, y, "xi"), [stats.chatterjeexi(*pair) for pair in pairs(table, y)]
    )


def test_f_regression_matches_scikit_learn():
    expected = [np.ravel(feature_selection.f_regression(x[:, None], y)) for x, y in pairs(X, Y)]
    assert_matches(fs.score(X, Y, "f_regression"), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", CLASSES)
def test_anova_of_numbers_by_class_matches_scipy(target, layout):
    y = CLASSES[target]
    expected = [stats.f_oneway(*(x[c == k] for k in set(c))) for x, c in pairs(X, y)]
    assert_matches(fs.score(LAYOUTS[layout](X), y, "anova"), expected)


def test_anova_of_a_numeric_target_by_category_matches_scipy():
    level = np.array(list("abcd"))[np.digitize(X[:, 3], [-1, 0, 1])]
    scores = fs.score(pd.DataFrame({"level": level, "number": X[:, 0]}), Y, "anova")
    expected = stats.f_oneway(*(Y[level == name] for name in "abcd"))
    assert_allclose([scores.values[0], scores.pvalues[0]], expected, rtol=1e-9)
    assert np.isnan(scores.values[1]) and "f_regression" in scores.notes[1]


def test_auc_matches_scikit_learn_and_mann_whitney():
    y = CLASSES["two"]
    expected = [
        (metrics.roc_auc_score(c, x), stats.mannwhitneyu(x[c == 1], x[c == 0]).pvalue)
        for x, c in pairs(X, y)
    ]
    assert_matches(fs.score(X, y, "auc"), expected)


def test_auc_of_many_classes_is_the_mean_folded_area_with_kruskals_test():
    def reference(x, c):
        areas = np.array([metrics.roc_auc_score(c == k, x) for k in range(4)])
        return np.maximum(areas, 1 - areas).mean(), stats.kruskal(*(x[c == k] for k in range(4)))[1]

    y = CLASSES["four"]
    assert_matches(fs.score(X, y, "auc"), [reference(*pair) for pair in pairs(X, y)])


@pytest.mark.parametrize("target", TARGETS)
def test_distance_correlation_matches_the_double_centred_matrices(target):
    def centred(v, corrected):
        a, n = np.abs(v[:, None] - v).astype(float), len(v)
        if not corrected:
            return a - a.mean(0) - a.mean(1)[:, None] + a.mean()
        a = a - (a.sum(0) + a.sum(1)[:, None]) / (n - 2) + a.sum() / ((n - 1) * (n - 2))
        return a * (1 - np.eye(n))

    def ratio(x, y, corrected):
        a, b = centred(x, corrected), centred(y, corrected)
        return (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())

    y = TARGETS[target]
    plain = [np.sqrt(ratio(*pair, False)) for pair in pairs(X, y)]
    assert_allclose(fs.score(X, y, "distance_correlation").values, plain, rtol=1e-9)
    unbiased = [(ratio(*pair, True), len(pair[0])) for pair in pairs(X, y)]
    expected = [(r, stats.chi2.sf(n * r + 1, 1)) for r, n in unbiased]
    assert_matches(fs.score(X, y, "distance_correlation", corrected=True), expected)


def test_distance_correlation_matches_r_energy():
    x, y = np.arange(1.0, 6)[:, None], [1, 2, 9, 4, 4]
    assert fs.score(x, y, "distance_correlation").values == pytest.approx(0.7626762)
    assert fs.score(x, y, "distance_correlation", corrected=True).values == pytest.approx(0.8164966)


@pytest.mark.parametrize("target", CLASSES)
def test_chi2_matches_the_contingency_test(target):
    y = CLASSES[target]
    table = np.column_stack([X[:, 4], np.clip(X[:, 7], -1, 1), X[:, 0]])
    binned = table.copy()
    binned[:, 2] = (stats.rankdata(table[:, 2]) - 1) // 24
    expected = [
        stats.chi2_contingency(pd.crosstab(x, c), correction=False) for x, c in pairs(binned, y)
    ]
    assert_matches(fs.score(table, y, "chi2"), expected)


def test_chi2_counts_on_iris():
    table, y = load_iris(return_X_y=True)
    scores = fs.score(table, y, "chi2_counts")
    assert scores.values.round(3).tolist() == [10.818, 3.711, 116.313, 67.048]
    assert_matches(scores, np.transpose(feature_selection.chi2(table, y)))
    assert_matches(
        fs.score(table, y > 0, "chi2_counts"), np.transpose(feature_selection.chi2(table, y > 0))
    )


def test_variance_raw_and_on_the_unit_range():
    assert_allclose(fs.score(X, method="variance").values, np.nanvar(X, axis=0), rtol=1e-9)
    unit = X / (np.nanmax(X, axis=0) - np.nanmin(X, axis=0))
    assert_allclose(fs.score(X, method="variance", scaled=True).values, np.nanvar(unit, axis=0))


def test_the_classic_pearson_example():
    draw = np.random.RandomState(0).normal
    x = draw(0, 1, 300)
    for noise, expected in [(1, (0.718248, 7.324017e-49)), (10, (0.057964, 0.3170099))]:
        scores = fs.score(x[:, None], x + draw(0, noise, 300), "pearson")
        assert_allclose([scores.values[0], scores.pvalues[0]], expected, rtol=1e-5)
