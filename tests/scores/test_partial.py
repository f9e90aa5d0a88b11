"""Scores with columns held fixed, against regressions that include those columns."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import featsift as fs

RNG = np.random.default_rng(0)
N = 200
FRAME = pd.DataFrame({"age": RNG.normal(50, 9, N), "batch": RNG.choice(list("pqrs"), N)})
SHIFT = FRAME["age"] / 9 + (FRAME["batch"] == "q")
FRAME["a"] = SHIFT + RNG.normal(size=N)
FRAME["gaps"] = (SHIFT + RNG.normal(size=N)).mask(RNG.random(N) < 0.3)
FRAME["level"] = RNG.choice(list("xyz"), N)
FRAME["y"] = SHIFT - 0.2 * FRAME["a"] + RNG.normal(size=N)
FIXED = ["age", "batch"]


def t_as_r(fit, name):
    return fit.tvalues[name] / np.hypot(fit.tvalues[name], np.sqrt(fit.df_resid))


def test_pearson_is_the_partial_correlation():
    fits = {name: smf.ols(f"y ~ {name} + age + batch", FRAME).fit() for name in ("a", "gaps")}
    scores = fs.score(FRAME, "y", "pearson", adjust=FIXED)
    assert scores.names == ["a", "gaps", "level"]
    assert_allclose(scores.values, [*(t_as_r(fit, name) for name, fit in fits.items()), np.nan])
    assert_allclose(scores.pvalues[:2], [fit.pvalues[name] for name, fit in fits.items()])
    f = fs.score(FRAME, "y", "f_regression", adjust=FIXED).values[0]
    assert f == pytest.approx(fits["a"].tvalues["a"] ** 2)


def test_weights_weigh_the_adjustment_too():
    weights = RNG.integers(1, 9, N)
    fit = smf.wls("y ~ a + age + batch", FRAME, weights=weights).fit()
    found = fs.score(FRAME, "y", "pearson", adjust=FIXED, sample_weight=weights).values[0]
    assert found == pytest.approx(t_as_r(fit, "a"))


def test_spearman_is_the_partial_correlation_of_ranks():
    ranked = FRAME.assign(**FRAME[["a", "age", "y"]].rank())
    expected = t_as_r(smf.ols("y ~ a + age + batch", ranked).fit(), "a")
    assert fs.score(FRAME, "y", "spearman", adjust=FIXED).values[0] == pytest.approx(expected)


@pytest.mark.parametrize(("target", "column", "number"), [("y", 2, "y"), ("level", 1, "gaps")])
def test_anova_is_the_analysis_of_covariance(target, column, number):
    whole, less = (smf.ols(f"{number} ~ age + batch{t}", FRAME).fit() for t in (" + level", ""))
    scores = fs.score(FRAME, target, "anova", adjust=FIXED)
    assert_allclose([scores.values[column], scores.pvalues[column]], whole.compare_f_test(less)[:2])


def test_units_and_repeated_covariates_change_nothing():
    moved = FRAME.assign(age=FRAME["age"] * 1e-200, twin=FRAME["age"] + 1e6, a=FRAME["a"] * 1e200)
    found = fs.score(moved, "y", "pearson", adjust=[*FIXED, "twin"])
    expected = fs.score(FRAME, "y", "pearson", adjust=FIXED)
    assert_allclose([found.values, found.pvalues], [expected.values, expected.pvalues], rtol=1e-6)


def test_a_column_that_the_covariates_make_has_no_score():
    scores = fs.score(FRAME.assign(a=3 * FRAME["age"] + 1), "y", "pearson", adjust=FIXED)
    assert np.isnan(scores.values[0]) and "adjusted columns" in scores.notes[0]


def test_what_cannot_be_adjusted_is_refused():
    with pytest.raises(fs.InputError, match=r"mic has no adjusted form.*pearson"):
        fs.score(FRAME, "y", "mic", adjust=FIXED)
    with pytest.raises(fs.InputError, match="use groups"):
        fs.score(FRAME.assign(batch=[f"r{i}" for i in range(N)]), "y", "pearson", adjust=FIXED)


@pytest.mark.parametrize("method", ["trend", "score_test"])
@pytest.mark.parametrize("kind", ["regression", "count"])
def test_a_target_that_the_adjusted_columns_fix_has_no_test(method, kind):
    rng = np.random.default_rng(0)
    plan = rng.integers(0, 3, 200)
    X = pd.DataFrame({"x": rng.normal(size=200), "plan": np.array(list("abc"))[plan]})
    scores = fs.score(X, 10 + 5 * plan, method, task=kind, adjust="plan")
    assert np.isnan(scores.values[0]) and "nothing of the target" in scores.notes[0]


def test_a_class_that_the_adjusted_columns_fix_adds_nothing_to_anova():
    rng = np.random.default_rng(0)
    y = rng.choice(list("abcd"), 300, p=[0.05, 0.15, 0.4, 0.4])
    X = pd.DataFrame({"x": rng.lognormal(size=300) + 3 * (y == "b"), "is_a": y == "a"})
    full, fixed = (smf.ols(f"x ~ {terms}", X.assign(y=y)).fit() for terms in ("y", "is_a"))
    f, p, _ = full.compare_f_test(fixed)
    scores = fs.score(X, y, "anova", adjust="is_a")
    assert scores.values[0] == pytest.approx(f) and 0.999 * p < scores.pvalues[0] < 1e-6


@pytest.mark.parametrize("method", ["pearson", "f_regression", "anova"])
def test_rows_that_weigh_less_than_two_show_nothing(method):
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    y = np.arange(100) % 2 if method == "anova" else y
    x[10:] = np.nan
    scores = fs.score(x[:, None], y, method, sample_weight=np.where(np.isnan(x), 1, 0.01))
    assert scores.pvalues[0] == 1 and (method == "pearson" or scores.values[0] == 0)


@pytest.mark.parametrize(("n", "slope", "name"), [(100, 1, "trend"), (1500, 2, "score_test")])
def test_counts_keep_the_level_beside_a_strong_covariate_that_sets_the_spread(n, slope, name):
    found = []
    for seed in range(40 if n == 100 else 4):
        rng = np.random.default_rng(seed)
        z = rng.normal(size=(n, 1))
        y, X = rng.poisson(np.exp(slope * z[:, 0])), rng.normal(size=(n, 300)) * np.exp(0.7 * z)
        found.append(fs.score(np.hstack([z, X + 2 * z]), y, name, task="count", adjust=0).pvalues)
    assert 0.02 < np.mean(np.array(found) < 0.05) < 0.057


@pytest.mark.parametrize("name", ["trend", "spearman", "pearson"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_covariate_of_many_small_levels_keeps_the_level(name, weighted):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(300) // 3, rng.normal(size=(300, 3000))])
    weights = rng.uniform(0.5, 1.5, 300) if weighted else None
    y = rng.normal(size=300)
    p = fs.score(X, y, name, adjust=0, categorical=[0], sample_weight=weights).pvalues
    assert 0.025 < np.mean(p < 0.05) < 0.06


@pytest.mark.parametrize("name", ["trend", "score_test", "spearman"])
@pytest.mark.parametrize("shape", ["normal", "skewed", "multiplied"])
def test_effects_that_add_up_before_ranking_leave_nothing_to_a_proxy(name, shape):
    rng = np.random.default_rng(0)
    z, w, x, noise = rng.normal(size=(4, 1000))
    z, w = (np.exp(z), np.exp(w)) if shape == "skewed" else (z, w)
    y = 2 * z + w + 0.25 * x + noise
    X = np.column_stack([z, w, x, (z + w)[:, np.newaxis] + 0.3 * rng.normal(size=(1000, 200))])
    p = fs.score(X, np.exp(y) if shape == "multiplied" else y, name, adjust=[0, 1]).pvalues
    assert p[0] < 0.001 and np.mean(p[1:] < 0.05) < 0.08


def test_effects_that_add_up_in_a_count_leave_nothing_to_a_proxy():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(5000, 2))
    y = rng.poisson(np.maximum(Z @ [2, 1] + rng.normal(5, 1, 5000), 0))
    X = np.hstack([Z, Z.sum(axis=1, keepdims=True) + 0.3 * rng.normal(size=(5000, 200))])
    assert np.mean(fs.score(X, y, "score_test", task="count", adjust=[0, 1]).pvalues < 0.05) < 0.08


@pytest.mark.parametrize("name", ["trend", "score_test"])
@pytest.mark.parametrize("shape", ["product", "classes", "step", "count", "times"])
def test_what_the_covariates_do_together_leaves_nothing_to_a_proxy(name, shape):
    found = []
    for rng in map(np.random.default_rng, range(6)):
        z, w, x, noise, lost = rng.normal(size=(5, 4000))
        effect = {"step": 2.0 * (z > 0.5), "count": np.exp(z) + np.exp(w), "times": z + w}
        effect = effect.get(shape, z * w)
        y, keywords = z + effect + 0.3 * x + noise, {}
        if shape == "count":
            y, keywords = rng.poisson(effect * np.exp(0.3 * x)), {"task": "count"}
        elif shape == "times":
            y, keywords = np.exp(np.minimum(y, 1 + 2 * lost)), {"event": y < 1 + 2 * lost}
        X = np.column_stack([z, w, x, effect[:, np.newaxis] + 0.3 * rng.normal(size=(4000, 50))])
        y = y > 0 if shape == "classes" else y
        found.append(fs.score(X, y, name, adjust=[0, 1], **keywords).pvalues)
    assert np.max(found, axis=0)[0] < 1e-6 and np.mean(np.array(found)[:, 1:] < 0.05) < 0.08


def test_a_covariate_of_the_groups_keeps_the_level():
    found, group = [], np.arange(600) % 20
    for rng in map(np.random.default_rng, range(40)):
        X = rng.normal(size=(20, 104))[group] + rng.normal(size=(600, 104))
        X[:, 0] = X[group, 0]
        y = X[:, 0] + X[:, -1]
        found.append(fs.score(X[:, :-1], y, "trend", adjust=0, groups=group).pvalues)
    assert 0.03 < np.mean(np.array(found) < 0.05) < 0.065
