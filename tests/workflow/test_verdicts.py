import numpy as np
import pandas as pd
import pytest

import featsift as fs
from tests.workflow.planted import column, noise, planted, severities, verdicts


@pytest.fixture(scope="module")
def even():
    """Three causes of about the same strength, and an echo of the first."""
    X, rng = noise(1500, "abcd")
    y = 1.3 * X.a + X.b + X.c + 0.4 * rng.normal(size=1500)
    return X.assign(echo=X.a + 0.3 * rng.normal(size=1500)), y


def test_without_a_limit_nothing_is_cut_and_nothing_is_found(even):
    result = fs.select(*even)
    assert list(verdicts(result).values()) == [*["kept"] * 3, "uninformative", "redundant"]
    assert result.findings == []
    assert column(result, "echo").stand_ins == ["a"] and column(result, "a").stand_ins == ["echo"]


def test_what_k_leaves_out_is_cut_unless_it_adds_nothing(even):
    result = fs.select(*even, k=1)
    assert list(verdicts(result).values()) == ["kept", "cut", "cut", "uninformative", "redundant"]
    assert "k=1" in column(result, "b").reason and column(result, "b").stand_ins == []
    assert severities(result) == {"large_loss": "warning"}


def test_a_column_that_resembles_a_kept_one_is_cut_if_it_would_add():
    X, rng = noise(2000, "abcdefgh")
    X["like"] = 0.8 * X.a + 0.6 * X.h
    y = 2 * X.a + X.like + X[list("bcde")].sum(axis=1) + 0.2 * rng.normal(size=2000)
    assert verdicts(fs.select(X.drop(columns="h"), y, keep="a", k=1))["like"] == "cut"


def test_half_of_an_interaction_that_k_leaves_out_is_cut():
    X, rng = noise(2000)
    result = fs.select(X, X.a * (2 + 2 * np.sign(X.b)) + 0.3 * rng.normal(size=2000), k=1)
    assert result.kept == ["a"] and verdicts(result)["b"] == "cut"


def test_a_stand_in_predicts_the_column_and_not_only_the_other_way_round():
    X, rng = noise(1500, "ab")
    seat = rng.integers(18, size=1500)
    X = X.assign(deck=seat % 3, seat=[f"s{one}" for one in seat])
    y = X.deck + 0.5 * rng.normal(size=1500)
    coarse, fine = (fs.select(X, y, keep=name, k=1) for name in ("deck", "seat"))
    assert verdicts(coarse)["seat"] == "redundant" and column(coarse, "seat").stand_ins == []
    assert column(fine, "deck").stand_ins == ["seat"]


def test_a_link_within_a_series_is_informative_beside_a_leak():
    X, rng = noise(3000, ["weather", "other"])
    y = X.weather + rng.normal(size=3000).cumsum()
    X = X.assign(weather=X.weather + rng.normal(size=3000).cumsum() / 20, leak=y)
    found = verdicts(fs.select(X, y.to_numpy(), time=np.arange(3000), keep="leak", k=1))
    assert found["weather"] != "uninformative" and found["other"] == "uninformative"


def test_unrelated_series_are_uninformative():
    found = []
    for seed in range(10):
        walks = noise(600, "abcdy", seed)[0].cumsum()
        result = fs.select(walks, "y", n_jobs=1)
        found.append(set(verdicts(result).values()) == {"uninformative"})
        assert result.estimate.selected < 0.5
    assert sum(found) >= 8


def test_the_titanics_ages_and_the_bikes_weather_are_informative(shared):
    titanic = fs.select(shared / "data" / "titanic.csv", "Survived", k=2)
    bike = verdicts(fs.select(shared / "data" / "bike.csv", "cnt"))
    assert verdicts(titanic)["Age"] == "cut"
    assert "uninformative" not in (bike["temp"], bike["hum"])


def test_a_column_with_most_of_the_gain_is_dominant():
    result = fs.select(planted().assign(y=lambda t: t.y + 2 * t.a), "y")
    assert severities(result) == {"dominant": "note"} and result.findings[0].columns == ["a"]


def test_no_signal_is_a_warning_and_k_columns_of_noise_are_not_called_helpful():
    X, rng = noise()
    result = fs.select(X, rng.normal(size=600), k=6)
    assert severities(result) == {"no_signal": "warning"}
    assert not any("informative" in each.reason for each in result.columns)


def test_a_list_of_a_few_among_many_equals_is_unstable():
    X, rng = noise(300, range(100))
    cause = rng.normal(size=300)
    result = fs.select(X.add(cause, axis=0), cause + rng.normal(size=300), k=5)
    assert severities(result).get("unstable") == "warning"


def test_a_class_of_one_in_a_thousand_has_signal():
    X, rng = noise(80_000, "ab")
    assert fs.select(X, rng.random(80_000) < 7e-4 * np.exp(X.b)).kept == ["b"]


def test_the_visits_of_one_patient_do_not_predict_each_other():
    patients, rng = noise(250, ["height", "weight", "y"])
    visits = patients.assign(patient_id=np.arange(250)).loc[rng.permutation(1500) % 250]
    visits["y"] += 0.3 * rng.normal(size=1500)
    result = fs.select(visits, "y")
    assert result.kept == [] and severities(result)["repeated_key"] == "note"
    assert fs.select(visits, "y", groups=False).estimate.selected > 0.15


@pytest.mark.parametrize("model", ["boosting", "linear"])
def test_a_strong_category_of_many_small_levels_is_kept(model):
    X, rng = noise(2400, "ab")
    level = rng.permutation(2400) % 300
    y = 2 * rng.normal(size=300)[level] + X.b + 0.3 * rng.normal(size=2400)
    result = fs.select(X.assign(street=pd.Series(level).map("st{}".format)), y, model=model)
    assert result.kept == ["street", "b"] and result.estimate.selected > 0.85


def test_the_linear_model_sees_gaps_and_past_a_wild_cell():
    X, rng = noise(1500)
    gap = rng.random(1500) < 0.3
    y = X.a + 2 * gap + 0.3 * rng.normal(size=1500)
    X = X.assign(a=X.a.mask(X.index == 9, -1e5), b=X.b.mask(gap))
    assert set(fs.select(X, y, model="linear").kept) == {"a", "b"}


def test_an_outlier_in_the_target_does_not_undo_the_tolerance():
    table = planted().assign(y=lambda t: t.y.mask(t.index == 3, -1e5))
    assert len(fs.select(table, "y", tolerance=0.8).kept) <= 1
