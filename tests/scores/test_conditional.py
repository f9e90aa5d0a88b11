import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import featsift as fs
from tests.scores.causes import KINDS, driven_by_two


def conditional(X, y, **keywords):
    return fs.score(X, y, "conditional", **keywords)


def picks(X, y, fdr=0.01, **keywords):
    return set(np.flatnonzero(conditional(X, y, **keywords).qvalues <= fdr).tolist())


@pytest.mark.parametrize("kind", KINDS)
def test_causes_are_found_and_neither_their_echoes_nor_what_drives_exposure(kind):
    X, y, keywords = driven_by_two(kind, np.random.default_rng(0), 1500)
    assert picks(X, y, **keywords) == {0, 1}


def test_a_lone_two_valued_column_gets_the_t_tests_pvalue():
    rng = np.random.default_rng(1)
    x = np.arange(400) % 2
    y = 0.2 * x + rng.uniform(-1, 1, 400)
    expected = stats.ttest_ind(y[x == 1], y[x == 0]).pvalue
    # A seventh of the level is set aside for interactions.
    assert conditional(x[:, None], y).pvalues[0] == pytest.approx(expected * 7 / 6, rel=0.1)


def test_curves_levels_blanks_ticks_and_pure_interactions_count():
    rng = np.random.default_rng(2)
    X, level = rng.normal(size=(1200, 9)), rng.integers(6, size=1200)
    y = np.cos(2 * X[:, 0]) + X[:, 1] * X[:, 2] + level % 2 + rng.normal(size=1200)
    blank, ticked = rng.random((2, 1200)) < 0.3
    X[blank, 3], X[:, 4], X[:, 5] = np.nan, np.where(ticked, 1, np.nan), level
    X[:, 6] += X[:, 0] ** 2
    assert picks(X, y + blank + ticked, categorical=[5]) == {0, 1, 2, 3, 4, 5}


def test_near_twins_are_tested_as_one():
    rng = np.random.default_rng(3)
    a, b, noise = rng.normal(size=(3, 400))
    level = rng.integers(4, size=400)
    table = pd.DataFrame({"a": a, "b": b, "twin": a + noise / 20})
    table = table.assign(code=np.array(list("wxyz"))[level], label=np.array(list("dcba"))[level])
    scores = conditional(table, a + level % 2 + rng.normal(size=400))
    assert (scores.qvalues < 0.01).tolist() == [True, False, False, True, False]
    assert scores.notes[0] == "tested as one with 'twin'"
    assert scores.notes[4].startswith("tested as one with 'code'")


def test_the_twin_that_matters_speaks_where_the_rows_can_tell():
    a, noise, error = np.random.default_rng(4).normal(size=(3, 3000))
    assert picks(np.column_stack([a + noise / 5, a]), a + error) == {1}


def test_a_column_that_others_determine_says_so():
    X = np.random.default_rng(5).normal(size=(300, 4))
    scores = conditional(np.column_stack([X[:, :3], X[:, :3].sum(axis=1)]), X.sum(axis=1))
    assert "determine" in scores.notes[3]


def test_one_of_a_full_set_of_dummies_is_found():
    rng = np.random.default_rng(8)
    dummies = np.eye(4)[rng.integers(4, size=400)]
    for level in range(4):
        assert picks(dummies, dummies[:, level] + rng.normal(size=400)) == {level}


def grouped(rng):
    group = np.repeat(np.arange(40), 8)
    X = rng.normal(size=(40, 12))[group] + rng.normal(size=(320, 12)) * np.tile([0, 1], 6)
    return X, X[:, 0] + X[:, 1] + rng.normal(size=40)[group], {"groups": group}


def serial(rng):
    X = signal.lfilter([1], [1, -0.9], rng.normal(size=(600, 13)), axis=0)
    return X[:, :12], X[:, 0] + X[:, 1] + X[:, 12], {"time": np.arange(600)}


def weighted(rng):
    X, y, _ = driven_by_two("regression", rng, 400, 12)
    return X, y, {"sample_weight": np.round(1000 * np.exp(rng.normal(size=400))) + 1}


def copied(rng):
    X, y, _ = driven_by_two("regression", rng, 100, 12)
    return X.repeat(5, axis=0), y.repeat(5), {}


def confounded(rng):
    X = rng.normal(size=(400, 13))
    X[:, 2:12] += X[:, 12:] ** 2
    return X, X[:, 0] + X[:, 1] + 2 * abs(X[:, 12]) + rng.normal(size=400), {"adjust": [12]}


def uneven(rng):
    X = rng.normal(size=(500, 12))
    X[:, 2:] *= (spread := np.exp(0.7 * X[:, :1]))
    return X, X[:, 0] + X[:, 1] + rng.normal(size=500) * spread[:, 0], {}


def wild(rng):
    X = rng.normal(size=(500, 12))
    return X, X[:, 0] + X[:, 1] + rng.standard_cauchy(500), {}


def rare(rng):
    X = (rng.random((600, 12)) < 0.03).astype(float)
    return X, rng.random(600) < 0.03 + 0.6 * X[:, :2].max(axis=1), {}


@pytest.mark.parametrize(
    "design", [grouped, serial, weighted, copied, confounded, uneven, wild, rare]
)
def test_null_pvalues_keep_their_level_while_causes_are_found(design):
    drawn = (design(np.random.default_rng(seed)) for seed in range(40))
    p = np.array([conditional(X, y, **keywords).pvalues for X, y, keywords in drawn])
    assert np.mean(p[:, :2] < 0.01) > 0.85
    assert np.mean(p[:, 2:12] < 0.05) < 0.08
    assert np.mean(p[:, 2:12] < 0.005) < 0.02


def test_a_wide_table_of_correlated_columns_keeps_its_false_discovery_rate():
    false, found = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(150, 40)).repeat(10, axis=1) + rng.normal(size=(150, 400))
        chosen = picks(X, X[:, :50:10].sum(axis=1) + 1.5 * rng.normal(size=150), 0.1)
        found.append(len(chosen & set(range(0, 50, 10))))
        false.append(1 - found[-1] / len(chosen))
    assert np.mean(false) < 0.15
    assert np.mean(found) > 4.5


def test_a_target_without_noise_leaves_nothing_for_other_columns():
    X = np.random.default_rng(6).normal(size=(300, 8)).cumsum(axis=1)
    assert picks(X, X[:, 1] - X[:, 4]) == {1, 4}


def test_the_selector_and_select_give_the_list():
    X, y, _ = driven_by_two("regression", np.random.default_rng(0))
    selector = fs.ScoreSelector("conditional", fdr=0.01).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [0, 1]
    assert set(fs.select(X, y, method="conditional", fdr=0.01).kept) == {"x0", "x1"}


@pytest.mark.parametrize(
    ("rows", "keywords", "message"),
    [
        (8, {}, "at least 10 rows"),
        (60, {"groups": np.arange(60) % 3}, "too few groups"),
        (12, {"adjust": [3, 4, 5, 6]}, "adjust takes"),
    ],
)
def test_too_little_to_test_on_is_refused(rows, keywords, message):
    X, y, _ = driven_by_two("regression", np.random.default_rng(7), rows)
    with pytest.raises(fs.InputError, match=message):
        conditional(X, y, **keywords)


@pytest.mark.parametrize("adjust", [None, "site"])
def test_rounding_does_not_choose_among_terms_that_span_the_same(adjust):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(300, 6)), columns=list("abcdef"))
        site = rng.integers(0, 3, 300)
        y = rng.poisson(np.exp(0.4 * X.a + 0.5 * site))
        X["site"] = np.array(list("pqr"))[site]
        first, second = (
            conditional(X.iloc[rows], y[rows], task="count", adjust=adjust).log_pvalues
            for rows in (np.arange(300), rng.permutation(300))
        )
        assert first == pytest.approx(second, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("shape", ["step", "product"])
def test_an_echo_of_the_adjusted_columns_is_not_picked(shape):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=["age", "weight", "dose", "echo"])
    cause = 2.0 * (X.age > 0.3) if shape == "step" else X.age * X.weight
    y, X["echo"] = 2 * cause + 0.3 * X.dose + rng.normal(size=600), X.echo + cause
    dose, echo = conditional(X, y, adjust=["age", "weight"]).pvalues
    assert dose < 1e-6 and echo > 0.01
