import numpy as np
import pytest

import featsift as fs
from tests.workflow.planted import column, noise, planted

SLOPES = {"a": 1.0, "b": -0.7, "c": 0.5}
# With independent columns, R² falls by a column's own share of the variance.
TRUE_LOSS = {name: slope**2 / 2.74 for name, slope in SLOPES.items()}


def additive(n, seed):
    X, rng = noise(n, seed=seed)
    return X, X[list(SLOPES)] @ list(SLOPES.values()) + rng.normal(size=n)


@pytest.fixture(scope="module")
def draws():
    return [fs.select(*additive(2000, seed), keep="d", n_jobs=1) for seed in range(20)]


def test_worth_is_near_the_true_loss():
    result = fs.select(*additive(20_000, 0))
    assert result.kept == ["a", "b", "c"]
    assert {name: column(result, name).worth for name in SLOPES} == pytest.approx(
        TRUE_LOSS, abs=0.02
    )


def test_the_interval_covers_the_true_loss_nine_times_in_ten(draws):
    covered = [
        column(result, name).worth_low <= loss <= column(result, name).worth_high
        for result in draws
        for name, loss in TRUE_LOSS.items()
    ]
    assert np.mean(covered) >= 0.9


def test_a_forced_noise_columns_interval_reaches_zero(draws):
    forced = [column(result, "d") for result in draws]
    assert sum(each.worth_low <= 0 <= each.worth_high for each in forced) >= 19
    assert {each.reason for each in forced} == {"kept on request"}


def test_kept_is_in_order_of_worth(draws):
    for result in draws:
        worth = [column(result, name).worth for name in result.kept]
        assert result.kept[:3] == ["a", "b", "c"] and worth == sorted(worth, reverse=True)


def test_a_column_with_a_twin_in_the_list_is_worth_little():
    X, y = additive(2000, 0)
    result = fs.select(X.assign(twin=X.a + 0.02 * X.f), y, keep=["a", "twin"])
    assert result.kept[0] == "b"
    assert max(abs(column(result, name).worth) for name in ("a", "twin")) < 0.02


def test_lucky_noise_is_not_flattered():
    lucky = []
    for seed in range(5):
        X, rng = noise(100, range(300), seed)
        result = fs.select(X, rng.normal(size=100), k=3, n_jobs=1)
        lucky += [column(result, name) for name in result.kept]
    assert sum(each.worth_low > 0 for each in lucky) <= 1
    assert np.mean([each.worth for each in lucky]) < 0.03


@pytest.mark.parametrize(
    "limit", [{"k": 2}, {"costs": {"c": 9}, "budget": 1}, {"tolerance": 0.13}], ids=str
)
def test_a_column_that_came_close_is_worth_what_it_would_add(limit):
    close = column(fs.select(*additive(4000, 0), **limit), "c")
    assert close.verdict == "cut" and close.worth == pytest.approx(TRUE_LOSS["c"], abs=0.025)


def test_a_column_that_the_method_cannot_rank_keeps_its_worth():
    category = column(fs.select(planted(), "y", method="pearson", k=2), "g")
    assert category.verdict == "cut" and category.worth > 0.04


def test_only_columns_in_or_near_the_list_have_a_worth():
    X, rng = noise(300, range(40))
    assert fs.select(X, X[0] + rng.normal(size=300), k=1).table["worth"].null_count() >= 30


def test_direction_is_that_of_the_effect_with_the_others_held_fixed():
    X, rng = noise(2000)
    X = X.assign(b=0.8 * X.a + 0.6 * X.b, g=rng.choice(list("uvw"), 2000))
    y = 3 * X.a - X.b + X.c**2 + 2 * (X.g == "v") + 0.3 * rng.normal(size=2000)
    directions = dict(fs.select(X, y).table.select("name", "direction").iter_rows())
    assert y.corr(X.b) > 0.3
    assert [directions[name] for name in "abcg"] == ["up", "down", "mixed", None]


@pytest.mark.parametrize(("positive", "direction"), [("high", "up"), ("low", "down")])
def test_direction_is_towards_the_positive_class(positive, direction):
    table = planted().assign(y=lambda t: np.where(t.y > 0, "high", "low"))
    assert column(fs.select(table, "y", positive=positive), "a").direction == direction


def test_the_loss_is_all_columns_less_the_list_and_is_paired():
    estimate = fs.select(*additive(4000, 1), k=2).estimate
    low, high = estimate.loss_interval
    assert estimate.loss == pytest.approx(estimate.all_features - estimate.selected)
    assert estimate.loss == pytest.approx(TRUE_LOSS["c"], abs=0.04) and low < estimate.loss < high
    assert high - low < np.ptp(estimate.interval)


def test_no_interval_has_zero_width():
    X, _ = noise(40, "ab")
    y = np.arange(40) % 2
    result = fs.select(X.assign(a=X.a + 20 * y), y, keep="b")
    assert result.estimate.interval[0] < 0.99 and np.ptp(result.estimate.loss_interval) > 0
    assert all(each.worth_low < each.worth_high for each in result.columns)
