"""Families, costs and budgets."""

import itertools

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_regression

import featsift as fs
from tests.workflow.planted import column, noise, severities, verdicts

METHODS = ["auto", "consensus", "boruta", "rfe", "rfecv", "forward", "backward", "stability"]
METHODS += ["mrmr", "jmi", "spearman", "lasso", "conditional", SelectKBest(f_regression, k=4)]
FEED = {"feed": "feed_*"}


def bought(n=1500):
    """A vendor's feed of which two columns matter, another cause, and noise."""
    X, rng = noise(n, ["feed_1", "a", "feed_2", "b", "feed_3", "c"])
    return X, X.feed_1 + X.feed_2 + 1.2 * X.a + 0.5 * rng.normal(size=n)


def test_a_family_counts_as_one_and_has_one_worth():
    result = fs.select(*bought(), families=FEED, k=1)
    assert result.kept == ["feed_1", "feed_2", "feed_3"] and verdicts(result)["a"] == "cut"
    (worth,) = {column(result, name).worth for name in result.kept}
    assert worth == pytest.approx(2 / 3.69, abs=0.05)
    assert result.table["family"].to_list() == ["feed", None] * 3


def test_a_pattern_a_list_and_positions_name_the_same_family():
    spellings = ["feed_?", ["feed_1", "feed_[23]"], [0, 2, 4]]
    first, *others = (fs.select(*bought(300), families={"f": own}).table for own in spellings)
    assert all(table.equals(first) for table in others)


def test_keeping_a_member_keeps_its_family_and_dropping_one_leaves_the_rest():
    result = fs.select(*bought(), families=FEED | {"bc": ["b", "c"]}, keep="b", drop="feed_3")
    assert result.kept == ["feed_1", "feed_2", "a", "b", "c"]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: str(method)[:11])
def test_every_method_keeps_families_whole_and_within_the_budget(method):
    costs = {"feed": 2, "a": 2, "b": 1, "c": 1}
    result = fs.select(*bought(300), method=method, families=FEED, costs=costs, budget=3, cv=2)
    feed = [name for name in result.kept if name.startswith("feed")]
    paid = 2 * bool(feed) + sum(costs.get(name, 0) for name in result.kept)
    assert len(feed) in (0, 3) and 2 <= result.cost == paid <= 3
    assert max(result.curve.costs) <= 3 and result.estimate.selected > 0.2


def knapsack(seed):
    """Twelve correlated, priced columns, and the R² of each list that the budget allows."""
    rng = np.random.default_rng(seed)
    mix = np.eye(12) + 0.8 * rng.normal(size=(12, 12)) * (rng.random((12, 12)) < 0.12)
    slopes, costs = rng.exponential(size=12) * (rng.random(12) < 0.7), rng.integers(1, 8, 12)
    X, gram = rng.normal(size=(8000, 12)) @ mix, mix.T @ mix
    link, budget, truth = gram @ slopes, int(costs.sum()) // 3, {}
    for marks in itertools.product([False, True], repeat=12):
        if costs @ marks <= budget:
            own = np.flatnonzero(marks)
            explained = link[own] @ np.linalg.solve(gram[np.ix_(own, own)], link[own])
            truth[frozenset(f"x{j}" for j in own)] = explained / (slopes @ link + 1)
    return X, X @ slopes + rng.normal(size=8000), dict(enumerate(costs)), budget, truth


@pytest.mark.parametrize("seed", range(6))
def test_the_list_under_a_budget_is_as_good_as_exhaustive_search_finds(seed):
    X, y, costs, budget, truth = knapsack(seed)
    kept = fs.select(X, y, costs=costs, budget=budget).kept
    assert truth[frozenset(kept)] >= max(truth.values()) - 0.005


@pytest.mark.parametrize("budget", [None, 3, 100])
@pytest.mark.parametrize("blur", [0, 0.03])
def test_a_cheap_stand_in_replaces_a_dear_column(budget, blur):
    X, y = bought()
    costs = {"a": 10, "cheap": 1, "feed_1": 1, "feed_2": 1}
    result = fs.select(X.assign(cheap=X.a + blur * X.c), y, costs=costs, budget=budget)
    assert result.cost == 3 and "cheap" in result.kept
    assert (verdicts(result)["a"], column(result, "a").stand_ins) == ("redundant", ["cheap"])


@pytest.mark.parametrize("budget", [None, 2.2, 100])
def test_nothing_is_paid_for_noise_and_a_family_is_paid_once(budget):
    costs = {"feed": 2, "b": 0.1, "c": 0.1}
    result = fs.select(*bought(), families=FEED, costs=costs, budget=budget)
    assert result.cost == 2 and set(result.kept) == {"a", "feed_1", "feed_2", "feed_3"}
    assert (column(result, "feed_2").cost, column(result, "a").cost) == (2, 0)


def among_noise(seed):
    """Four causes and a twin of the first, among 36 columns of noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1500, 41))
    X[:, 40] = X[:, 0] + 0.03 * X[:, 40]
    return X, X[:, :4] @ [1, 0.7, 0.5, 0.4] + rng.normal(size=1500)


@pytest.mark.parametrize(("others", "budget"), [(0, None), (0.1, None), (0.1, 5.3), (0, 20)])
def test_cheap_noise_neither_joins_the_list_nor_crowds_out_a_dear_cause(others, budget):
    costs = dict.fromkeys(range(41), others) | {0: 5, 3: 5}
    result = fs.select(*among_noise(0), costs=costs, budget=budget)
    assert result.kept == ["x40", "x1", "x2", "x3"]


def test_a_tolerance_is_spent_on_the_dear_column_though_a_cheap_one_adds_less():
    # x2 adds 0.086 to R², and x3 0.055.
    result = fs.select(*among_noise(1), costs={2: 9, 3: 1}, tolerance=0.115)
    assert "x3" in result.kept and result.cost == 1


def test_a_budget_buys_a_pair_that_is_useless_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    y = X[:, :4] @ [0.4, 0.4, 0.4, 0.4] + np.sign(X[:, 6] * X[:, 7]) + rng.normal(size=3000)
    costs = dict.fromkeys(range(6), 1) | {6: 2, 7: 2}
    assert set(fs.select(X, y, costs=costs, budget=4).kept) == {"x6", "x7"}


def test_a_budget_of_nothing_buys_the_free_columns():
    result = fs.select(*bought(), families=FEED, costs={"feed": 1}, budget=0)
    assert result.kept[0] == "a" and result.cost == 0
    assert "the budget" in column(result, "feed_1").reason


def test_a_budget_that_buys_only_noise_is_not_taken_for_no_signal(tmp_path):
    result = fs.select(*bought(), families=FEED, costs={"feed": 2, "a": 2}, budget=1)
    assert result.kept == [] and severities(result) == {"large_loss": "warning"}
    assert verdicts(result)["a"] == "cut" and result.verdict.startswith("Nothing kept")
    result.report(tmp_path / "report.html")
    assert "No signal" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_tenths_add_up_to_their_budget():
    costs = {"feed": 0.1, "a": 0.2}
    result = fs.select(*bought(), families=FEED, costs=costs, budget=0.3, keep="feed_1")
    assert "a" in result.kept and result.cost == max(result.curve.costs) == 0.3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"families": FEED | {"f": ["a", "feed_2"]}}, "'feed_2' is in two families"),
        ({"families": {"f": "food_*"}}, "matches no column"),
        ({"families": {"f": ["aa"]}}, "'aa' not found"),
        ({"families": {"f": []}}, "has no columns"),
        ({"families": {"a": ["b"]}}, "the name of a column"),
        ({"families": [["a", "b"]]}, "must map"),
        ({"costs": {"a": -1}}, "a number from 0"),
        ({"costs": {"a": np.nan}}, "a number from 0"),
        ({"costs": {"fed": 1}, "families": FEED}, "did you mean 'feed'"),
        ({"costs": [1, 2]}, "must map"),
        ({"budget": 1}, "needs costs"),
        ({"costs": {"a": 1}, "budget": -1}, "budget must be"),
        ({"costs": {"a": 2}, "budget": 1, "keep": "a"}, "over the budget"),
        ({"costs": dict.fromkeys(range(6), 2), "budget": 1}, "buys nothing"),
    ],
)
def test_bad_input_names_its_cause(keywords, message):
    with pytest.raises(fs.InputError, match=message):
        fs.select(*bought(100), **keywords)
