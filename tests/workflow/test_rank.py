import numpy as np
import pandas as pd
import pytest
from scipy import stats

import featsift as fs
from featsift.data import blocks
from tests.tables import CHURN

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 7))
Y = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=300)


def test_the_table_is_the_scaled_scores_and_their_mean_rank():
    table = fs.rank(X, Y, ["pearson", "kendall"]).table.sort("name")
    strengths = np.abs(
        [[peer(x, Y).statistic for x in X.T] for peer in (stats.pearsonr, stats.kendalltau)]
    )
    np.testing.assert_allclose(table["pearson"], strengths[0] / strengths[0].max(), atol=1e-12)
    np.testing.assert_allclose(table["rsr"], stats.rankdata(strengths, axis=1).mean(axis=0) / 7)
    assert fs.rank(X, Y, ["pearson", "kendall"]).agreement == pytest.approx(
        stats.spearmanr(*strengths).statistic
    )


def test_weights_can_hand_the_order_to_one_method():
    assert fs.rank(X, Y, weights={"pearson": 0, "xi": 1}).names == fs.score(X, Y, "xi").top()


def test_the_default_methods_find_curved_and_categorical_signals():
    level = RNG.choice(list("abc"), 300)
    frame = pd.DataFrame(X).assign(level=level)
    table = fs.rank(frame, Y + 3 * (level == "b")).table
    assert set(table["name"][:2]) == {"0", "level"}
    for method, expected in [
        ("distance_correlation", {"0", "1"}),
        ("forest_permutation", {"0", "1", "level"}),
    ]:
        assert set(table.fill_nan(0).top_k(len(expected), by=method)["name"]) == expected


def test_excluded_columns_come_last_with_a_note():
    assert fs.rank(CHURN, "churned").table.tail(2)["note"].to_list() == [
        "excluded: an identifier",
        "excluded: constant",
    ]


def test_each_column_is_sorted_once_for_all_methods(monkeypatch):
    sorted_columns, sort = [], blocks.rank_dense
    monkeypatch.setattr(
        blocks, "rank_dense", lambda values: sorted_columns.append(len(values)) or sort(values)
    )
    fs.ConsensusSelector(["spearman", "kendall", "mutual_info", "mic", "forest_impurity"]).fit(X, Y)
    assert sum(sorted_columns) == 7


def test_no_link_shows_as_zero_whatever_the_methods_own_zero():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(200, 30))
    y = table[:, 0] + 0.3 * rng.normal(size=200)
    table[7:, 1] = np.nan
    table[:7, 1] = [3, 1, 4, 0, 5, 2, 6]
    ranking = fs.rank(table, y, ["mutual_info", "mic", "distance_correlation", "pearson"])
    for method, scaled in ranking.scaled.items():
        assert np.nanmedian(scaled) < 0.06, method
    assert np.nanmedian(ranking.statistics["mic"]) > 0.15


@pytest.mark.parametrize("method", ["rfe", "stability", "relieff"])
def test_noise_shows_as_zero_in_methods_that_weigh_columns_together(method):
    table = np.random.default_rng(1).normal(size=(400, 31))
    ranking = fs.rank(table[:, :30], table[:, 0] + table[:, 1] + table[:, 30], [method])
    scaled = ranking.scaled[method]
    assert set(ranking.names[:2]) == {"x0", "x1"} and min(scaled[:2]) > 0.4
    # Each further column of noise beats the best shuffled copy with a chance of one half.
    assert np.count_nonzero(np.array(scaled[2:]) > 0.1) <= 5


def test_each_methods_own_statistic_follows_the_names():
    ranking = fs.rank(np.column_stack([np.ones(300), -X]), Y, ["pearson"])
    expected = [stats.pearsonr(-X[:, int(name[1:]) - 1], Y)[0] for name in ranking.names[:-1]]
    np.testing.assert_allclose(ranking.statistics["pearson"], [*expected, np.nan])


@pytest.mark.parametrize("kind", ["count", "survival", "several", "adjusted"])
def test_the_default_methods_pass_over_what_only_goes_with_the_design(kind):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(800, 4)), columns=["true", "design", "a", "b"])
    rate, span = np.exp(0.4 * frame["true"]), np.exp(frame["design"])
    time = rng.exponential(size=800) / rate
    age = frame["design"] + 0.3 * rng.normal(size=800)
    y, keywords = {
        "count": (rng.poisson(rate * span), {"exposure": span}),
        "survival": (np.minimum(time, span), {"event": time < span}),
        "several": (np.column_stack([np.log(time), 1e9 * rng.normal(size=800)]), {}),
        "adjusted": (2 * age + frame["true"] + rng.normal(size=800) > 0, {"adjust": "age"}),
    }[kind]
    ranking = fs.rank(frame.assign(age=age) if kind == "adjusted" else frame, y, **keywords)
    assert ranking.names[0] == "true" and len(ranking.methods) > 1
    assert ranking.scaled["score_test"][ranking.names.index("design")] < 0.2
