"""Counts, censored times and several targets, from a table to a result."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_poisson_deviance
from sklearn.preprocessing import scale

import featsift as fs
from featsift.cli import run
from featsift.data.intake import make_dataset
from featsift.models.boosting import Boosting

KINDS = ["count", "amount", "survival", "several"]
TASKS = {"amount": "count"}


def planted(kind, seed=0, n=1200, strength=1.0):
    """a and b drive the target, and "side" only the exposure, the censoring or the gaps."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 8)), columns=["a", "b", "side", *"cdefg"])
    a, b = strength * 0.6 * table.a, strength * 0.6 * table.b
    if kind == "survival":
        death, lost = rng.exponential(np.exp(b - a)), rng.exponential(2 * np.exp(table.side))
        table = table.assign(y=np.minimum(death, lost), died=death <= lost)
        return table, "y", {"event": "died"}
    if kind == "several":
        size = (1e6 * (a + rng.normal(size=n))).mask(table.side + rng.normal(size=n) > 1)
        return table.assign(y=size, z=b + rng.normal(size=n) > 0.5), ["y", "z"], {}
    years = np.exp(0.7 * table.side)
    claims = rng.poisson(years * np.exp(a - b) * rng.gamma(3, 1 / 3, n))
    y = claims if kind == "count" else 500 * rng.gamma(2 * claims)
    return table.assign(y=y, years=years), "y", {"exposure": "years"}


@pytest.mark.parametrize("model", ["boosting", "linear"])
@pytest.mark.parametrize("kind", KINDS)
def test_select_keeps_the_causes_and_not_what_drives_exposure_or_censoring(kind, model):
    table, y, options = planted(kind)
    result = fs.select(table, y, model=model, **options)
    assert set(result.kept[:2]) == {"a", "b"} and "side" not in result.kept
    assert len(result.kept) <= 3 and result.task == TASKS.get(kind, kind)
    assert result.estimate.interval[0] > result.estimate.no_features
    assert list(result.estimate.by_target) == (y if kind == "several" else [])


def test_noise_keeps_nothing_19_times_in_20():
    draws = [planted(kind, seed, n=300, strength=0) for kind in KINDS for seed in range(20)]
    assert (
        sum(bool(fs.select(table, y, **more).kept) for table, y, more in draws) <= len(draws) / 20
    )


@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
@pytest.mark.parametrize("kind", KINDS)
def test_groups_time_and_weights(kind, role):
    table, y, options = planted(kind)
    options[role] = 1 + np.arange(len(table)) % 3 if role == "sample_weight" else table.index // 6
    assert set(fs.select(table, y, **options).kept) == {"a", "b"}


@pytest.mark.parametrize("kind", KINDS)
def test_rank_compare_and_the_conditional_test_agree(kind):
    table, y, options = planted(kind)
    assert set(fs.rank(table, y, **options).names[:2]) == {"a", "b"}
    lists = {"causes": ["a", "b"], "side": ["side", "c"]}
    assert fs.compare(table, y, lists, **options).table["difference_high"][1] < 0
    scores = fs.score(table, y, "conditional", **options)
    assert {name for name, q in zip(scores.names, scores.qvalues, strict=True) if q < 0.01} == {
        "a",
        "b",
    }


@pytest.mark.parametrize("kind", KINDS)
def test_the_command_saves_a_selection_that_opens(kind, tmp_path):
    table, y, options = planted(kind)
    table.to_csv(tmp_path / "table.csv", index=False)
    flags = [f"--target={name}" for name in np.atleast_1d(y)]
    flags += [f"--{option}={name}" for option, name in options.items()]
    assert run(["select", str(tmp_path / "table.csv"), *flags, f"--out={tmp_path / 'out'}"]) == 0
    saved = fs.Selection.load(tmp_path / "out" / "selection.json")
    assert set(saved.kept) == {"a", "b"} and saved.task == TASKS.get(kind, kind)
    assert saved.estimate.label in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_the_poisson_booster_is_within_a_hundredth_of_lightgbms_deviance():
    table, y, options = planted("count", n=15_000)
    data, train, test = make_dataset(table, y, **options), np.arange(5000), np.arange(5000, 15_000)
    X, rates, years = data.matrix(), data.target.labels, data.target.exposure
    booster = Boosting(data.take(train))
    ours = booster.fit(np.arange(8)).predict(booster.encode(data.take(test))).values[:, 0]
    peer = LGBMRegressor(objective="poisson", verbose=-1, n_jobs=1)
    theirs = peer.fit(X[train], rates[train], sample_weight=years[train]).booster_.predict(X[test])
    own, its = (
        mean_poisson_deviance(rates[test], p, sample_weight=years[test]) for p in (ours, theirs)
    )
    assert own < 1.01 * its


def test_rfe_on_several_targets_equals_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20)) * rng.lognormal(size=20)
    Y = (scale(X) @ rng.normal(size=(20, 3)) + rng.normal(size=(200, 3))) * [1, 1e3, 1e-3]
    expected = RFE(Ridge(), n_features_to_select=4).fit(scale(X), scale(Y)).ranking_
    assert fs.RFE(Ridge(), n_features_to_select=4).fit(X, Y).ranking_.tolist() == expected.tolist()


@pytest.mark.parametrize("positive", [None, False])
def test_a_yes_or_no_target_matches_the_test_tables_however_it_is_spelt(tmp_path, positive):
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    path = tmp_path / "table.csv"
    pd.DataFrame({"x": x, "y": np.where(2 * x > noise, "Yes", "No")}).to_csv(path, index=False)
    for first, test in (fs.read_table(path), path), (path, fs.read_table(path)):
        assert fs.select(first, "y", test=test, positive=positive).estimate.test.selected > 0.85
