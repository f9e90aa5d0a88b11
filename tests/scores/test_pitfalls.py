"""Inputs on which other tools are silently wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.feature_selection import SelectFdr, SelectKBest

import featsift as fs
from featsift.scores.tails import log_chi2_tail, log_f_tail

RNG = np.random.default_rng(0)
X = RNG.normal(size=2000)
Y = X + RNG.normal(size=2000)


def one(x, y, method, **options):
    scores = fs.score(pd.DataFrame({"x": x}), y, method, **options)
    return scores.values[0], None if scores.pvalues is None else scores.pvalues[0]


@pytest.mark.parametrize("seed", range(20))
def test_the_target_itself_has_an_infinite_f(seed):
    noise, y = np.random.default_rng(seed).normal(size=(2, 200))
    scores = fs.score(np.column_stack([noise, 3 * y + 1]), y, "f_regression")
    assert scores.top(1) == ["x1"] and scores.values[1] > 1e15


@pytest.mark.parametrize("classes", [2, 3])
def test_a_perfect_separator_has_an_infinite_f(classes):
    y = np.arange(200) % classes
    assert one(0.1 * y + 0.7, y, "anova") == (np.inf, 0)


def test_an_offset_of_a_billion_cancels_nothing():
    x = 1e9 + np.arange(6)
    assert one(x, [1, 2, 4, 3, 6, 5], "f_regression")[0] == pytest.approx(14.56, abs=0.005)
    assert one(x, [0, 0, 0, 1, 1, 1], "anova")[0] == pytest.approx(13.5)


@pytest.mark.parametrize("offset", [0, 1e7, 1e9, 1e12])
def test_a_line_has_distance_correlation_one_at_any_offset(offset):
    steps = np.arange(10)
    assert one(offset + steps, offset + 3 * steps, "distance_correlation")[0] == pytest.approx(
        1, abs=1e-12
    )


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int16])
def test_narrow_types_are_summed_in_double_precision(dtype):
    rng = np.random.default_rng(1)
    years = rng.integers(2015, 2025, size=(100_000, 2))
    y = years[:, 0] + rng.normal(0, 20, 100_000) > 2020
    expected = stats.f_oneway(years[y] - 2020.0, years[~y] - 2020.0).statistic
    assert_allclose(fs.score(years.astype(dtype), y, "anova").values, expected, rtol=1e-9)


@pytest.mark.parametrize("method", ["pearson", "distance_correlation", "forest_impurity"])
def test_huge_integers_and_dates_keep_their_differences(method):
    steps = (10 * X).round().astype(np.int64)
    expected = one(steps, Y, method)[0]
    assert one(steps + 2**60, Y, method)[0] == pytest.approx(expected)
    assert fs.score((steps + 2**60)[:, None], Y, method).values[0] == pytest.approx(expected)
    assert one(pd.to_datetime(1.7e9 + steps, unit="s"), Y, method)[0] == pytest.approx(expected)


def test_a_constant_target_is_an_error():
    with pytest.raises(fs.InputError, match="one class or value"):
        one(X, np.ones(2000), "pearson")


@pytest.mark.parametrize("method", ["pearson", "spearman", "distance_correlation", "mic"])
def test_infinity_is_the_largest_value(method):
    top = X.argmax()
    scores = fs.score(np.column_stack([np.where(np.arange(2000) == top, np.inf, X), X]), Y, method)
    assert scores.values[0] == pytest.approx(scores.values[1], rel=1e-3)
    assert scores.counts[0] == 2000 and not scores.notes[0]


def test_ties_against_a_sorted_target_do_not_inflate_xi():
    assert abs(one(np.random.default_rng(2).integers(3, size=2000), np.sort(Y), "xi")[0]) < 0.05


def test_equal_columns_get_equal_scores():
    tied = np.tile(X.round(1)[:, None], 5)
    for method in ("mutual_info", "xi"):
        assert len(set(fs.score(tied, Y, method).values)) == 1


def test_a_row_counter_is_flagged():
    assert (
        "counts the rows"
        in fs.score(np.arange(200)[:, None], np.arange(200) > 99, "mutual_info").notes[0]
    )


def test_chi2_is_the_contingency_test():
    x, y = [0] * 10 + [2] * 10 + [1] * 20, [0] * 20 + [1] * 20
    assert one(x, y, "chi2") == pytest.approx((40, 2.06e-9), rel=1e-3)


def test_chi2_ignores_units_and_chi2_counts_refuses_negatives():
    assert one(X * 1e6, Y > 0, "chi2") == one(X, Y > 0, "chi2")
    assert "not counts" in fs.score(X[:, None], Y > 0, "chi2_counts").notes[0]


def test_a_rare_level_meeting_a_lone_class_is_as_likely_as_it_looks():
    lone = np.arange(2000) == 0
    assert one(lone, lone, "chi2")[1] == pytest.approx(1 / 2000)


def test_many_level_noise_holds_the_level_of_chi2():
    rng = np.random.default_rng(3)
    codes = rng.integers(50, size=(1000, 300))
    pvalues = fs.score(codes, rng.integers(2, size=1000), "chi2", categorical=range(300)).pvalues
    assert np.mean(pvalues < 0.05) < 0.08


def test_the_order_of_pvalues_survives_underflow():
    rng = np.random.default_rng(4)
    y = rng.integers(2, size=20_000)
    scores = fs.score(y[:, None] * [1, 3, 2, 6] + rng.normal(size=(20_000, 4)), y, "anova")
    assert not scores.pvalues.any() and np.argsort(scores.log_pvalues).tolist() == [3, 1, 2, 0]


@pytest.mark.parametrize(
    ("distribution", "statistic"), [(stats.chi2(7), 3000.0), (stats.f(3, 5000), 900.0)]
)
def test_far_tails_match_the_integral_of_the_density(distribution, statistic):
    at = distribution.logpdf(statistic)
    area = integrate.quad(lambda x: np.exp(distribution.logpdf(x) - at), statistic, 2 * statistic)[
        0
    ]
    with np.errstate(divide="ignore"):
        tail = log_chi2_tail if len(distribution.args) == 1 else log_f_tail
        found = tail(np.array([statistic]), *(np.array([float(v)]) for v in distribution.args))
    assert found[0] == pytest.approx(at + np.log(area), abs=1e-3)


def test_three_rows_in_order_are_no_proof():
    assert one([1, 2, 3], [1.5, 2.5, 3.5], "spearman") == pytest.approx((1, 1 / 3))
    assert fs.score([[1], [2], [3]], [1.5, 2.5, 3.5], "mic").notes == ["fewer than 4 rows"]


def test_a_category_gets_a_note_and_does_not_stop_the_table():
    scores = fs.score(pd.DataFrame({"x": X, "c": RNG.choice(list("abc"), 2000)}), Y, "pearson")
    assert scores.top() == ["x"] and "category" in scores.notes[1]


def test_the_adapter_ranks_a_negative_correlation_by_its_size():
    table = np.column_stack([np.random.default_rng(5).normal(size=2000), -X, np.ones(2000)])
    for selector in (
        SelectKBest(fs.score_func("spearman"), k=1),
        SelectFdr(fs.score_func("pearson")),
    ):
        assert selector.fit(table, Y).get_support().tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["lasso", "shap", "forest_permutation", "single_feature_model"])
def test_a_frequency_table_scores_as_its_rows_do(name):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (2000, 4))
    y = rng.random(2000) < 0.1 + 0.5 * X[:, 2] + 0.25 * X[:, 0]
    cells, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
    found, expected = (
        fs.score(cells[:, :4], cells[:, 4], name, repeats=counts),
        fs.score(X, y, name),
    )
    assert found.values == pytest.approx(expected.values, abs=0.1 * expected.values.max())
