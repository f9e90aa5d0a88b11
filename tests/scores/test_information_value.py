import numpy as np
import polars as pl
import pytest

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.models.catalogue import make_model


def loans(values, good, bad):
    """A table with these counts of each outcome at each value."""
    rows = [
        (value, outcome)
        for outcome, counts in (("good", good), ("bad", bad))
        for value, count in zip(values, counts, strict=True)
        for _ in range(count)
    ]
    return pl.DataFrame(rows, schema=["x", "outcome"], orient="row", infer_schema_length=None)


@pytest.mark.parametrize("values", [["own", "rent", "other"], [1, 2, 3], [0.5, 1.5, None]])
def test_the_value_equals_its_formula(values):
    found = fs.score(loans(values, [500, 300, 100], [20, 40, 40]), "outcome", "information_value")
    good, bad = np.array([5, 3, 1]) / 9, np.array([0.2, 0.4, 0.4])
    assert found.values[0] == pytest.approx(np.sum((good - bad) * np.log(good / bad)))
    np.testing.assert_allclose(found.details["x"]["woe"], np.log(good / bad))
    assert found.details["x"]["rows"] == [520, 340, 140]


def test_a_bin_that_lacks_a_class_gets_half_a_row():
    found = fs.score(loans([1, 2], [60, 40], [0, 20]), "outcome", "information_value")
    assert found.details["x"]["woe"][0] == pytest.approx(np.log((60.5 / 100) / (0.5 / 20)))


def test_numbers_are_cut_in_even_bins():
    x = np.arange(400.0)
    y = np.random.default_rng(0).random(400) < 0.1 + x / 1000
    details = fs.score(x[:, None], y, "information_value", bins=4).details["x0"]
    assert details["bins"] == ["up to 99.5", "99.5 to 199.5", "199.5 to 299.5", "over 299.5"]
    np.testing.assert_allclose(details["rate"], y.reshape(4, 100).mean(axis=1))


def test_many_levels_do_not_outrank_a_weak_signal():
    row = np.arange(2000)
    y, noise = row < 600, np.random.default_rng(0).integers(40, size=2000)
    table = pl.DataFrame({"noise": noise, "flag": row % 10 < 4 + y})
    found = fs.score(table, y, "information_value", categorical="noise")
    assert found.values[0] > found.values[1]
    assert found.top(1) == ["flag"]


def scorecard_predictions(table, y, columns):
    data = make_dataset(table, y)
    learner = make_model("scorecard", data)(data.take(np.arange(3000)))
    return (
        learner.fit(np.array(columns))
        .predict(learner.encode(data.take(np.arange(3000, 4000))))
        .values[:, 0]
    )


def test_a_scorecard_learns_curves_gaps_and_levels_but_not_noise():
    rng = np.random.default_rng(0)
    age, town, gap = rng.normal(size=4000), rng.choice(list("uvw"), 4000), rng.random(4000) < 0.2
    chance = 1 / (1 + np.exp(2 - 1.5 * (np.abs(age) > 0.84) - (town == "v") - gap))
    table = pl.DataFrame(
        {
            "age": age * 1e-200,
            "town": town,
            "income": np.where(gap, np.nan, rng.normal(size=4000)),
            "branch": rng.integers(40, size=4000).astype(str),
        }
    ).with_columns(branch="b" + pl.col("branch"))
    y = rng.random(4000) < chance
    assert np.abs(scorecard_predictions(table, y, [0, 1, 2]) - chance[3000:]).mean() < 0.04
    assert np.abs(scorecard_predictions(table, y, [0, 1, 2, 3]) - chance[3000:]).mean() < 0.05


def test_a_scorecard_needs_two_classes():
    with pytest.raises(fs.InputError, match="two classes"):
        make_model("scorecard", make_dataset(np.eye(30), np.arange(30) / 7))
