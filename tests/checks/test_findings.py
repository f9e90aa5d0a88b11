import numpy as np
import pandas as pd
import pytest

import featsift as fs
from featsift.checks.findings import examine
from featsift.data.intake import make_dataset
from featsift.workflow.estimate import stability

RNG = np.random.default_rng(0)
BASE = pd.DataFrame(RNG.gamma(4, size=(400, 4)), columns=list("abcd"))
Y = (BASE.a + BASE.b + RNG.normal(size=400)).to_numpy()


def findings(table, y, **keywords):
    return {f.kind: f.columns for f in fs.rank(table, y, ["chi2"], **keywords).findings}


@pytest.mark.parametrize("seed", range(8))
def test_clean_tables_raise_nothing(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(150, 2000))
    frame = pd.DataFrame(
        {
            "normal": rng.normal(size=n),
            "count": rng.poisson(3, n),
            "percent": rng.integers(100, size=n),
            "signed": rng.integers(-100, 101, n),
            "mostly zero": np.maximum(rng.normal(-1, 1, n), 0),
            "level": rng.choice(list("abcde"), n),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=n), "D"),
        }
    )
    y = frame.normal + (frame.level == "a") + rng.normal(0, 0.5, n)
    assert findings(frame, y > 0 if seed % 2 else y) == {}


def test_rows_that_repeat_naturally_are_no_copies():
    flags = RNG.integers(2, size=(500, 3))
    assert findings(flags, flags.sum(axis=1) + RNG.normal(size=500) > 1.5) == {}


@pytest.mark.parametrize(
    ("table", "y", "columns"),
    [
        (BASE.assign(echo=np.exp(Y)), Y, ["echo"]),
        (
            BASE.assign(echo=np.where(Y > 9, "shut", RNG.choice(["new", "open"], 400))),
            Y > 9,
            ["echo"],
        ),
        (BASE.assign(refund=BASE.c.where(Y > 10)), Y > 10, ["refund"]),
        (BASE, BASE.a - 2 * BASE.d, ["a", "d"]),
        (BASE, BASE.b * BASE.c / BASE.d, ["b", "c", "d"]),
    ],
)
def test_leaks(table, y, columns):
    assert findings(table, y) == {"leak": columns}


def test_a_leak_is_kept_until_it_is_dropped():
    table = BASE.assign(echo=2 * Y)
    assert fs.select(table, Y).kept[0] == "echo"
    assert fs.select(table, Y, drop="echo").findings == []


@pytest.mark.parametrize("code", [-200, -999, 9999])
def test_sentinels(code):
    assert findings(BASE.assign(c=BASE.c.mask(np.arange(400) % 20 == 0, code)), Y) == {
        "sentinel": ["c"]
    }


def test_time_order_is_found_in_shuffled_rows_and_settled_by_time():
    days = RNG.permutation(400)
    table = BASE.assign(day=pd.Timestamp("2020") + pd.to_timedelta(days, "D"))
    assert findings(table, Y + days / 40) == {"time_order": ["day"]}
    assert findings(table, Y + days / 40, time="day") == {}


def test_a_table_sorted_by_its_target_is_not_in_time_order():
    assert findings(BASE.iloc[np.argsort(Y)], np.sort(Y)) == {}


def test_a_rare_class_and_a_kept_identifier():
    assert findings(BASE, np.arange(400) % 70 == 0) == {"rare_class": ["y"]}
    table = BASE.assign(row=np.arange(400))
    assert findings(table, Y) == {"identifier": ["row"]} and findings(table, Y, keep="row") == {}


def test_nogueiras_index():
    lists = [np.array(subset) for subset in ([0, 1], [0, 2], [0, 1])]
    chosen = np.array([np.isin(np.arange(6), subset) for subset in lists])
    assert stability(lists, 6) == pytest.approx(1 - chosen.var(axis=0, ddof=1).mean() / (2 / 9))


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        (
            "bike.csv",
            "cnt",
            {"leak": ["casual", "registered"], "time_order": ["dteday"], "identifier": ["instant"]},
        ),
        ("telco.csv", "Churn", {"identifier": ["customerID"]}),
        ("titanic.csv", "Survived", {"identifier": ["PassengerId", "Name"]}),
        ("wine-red.csv", "quality", {"duplicate_rows": [], "rare_class": ["quality"]}),
        ("air-quality.csv", "C6H6(GT)", {"time_order": ["Date"]}),
    ],
)
def test_public_tables(shared, name, target, expected):
    found = findings(shared / "data" / name, target)
    assert expected.items() <= found.items()
    assert ("sentinel" in found) == (name == "air-quality.csv")


def test_a_list_drawn_from_many_twins_is_unstable():
    rng = np.random.default_rng(1)
    cause = rng.normal(size=200)
    X = cause[:, None] + 0.3 * rng.normal(size=(200, 60))
    result = fs.select(X, cause + 0.5 * rng.normal(size=200), k=3, model="linear")
    (finding,) = result.findings
    assert finding.kind == "unstable" and set(finding.columns) <= set(result.kept)


def test_a_steady_list_of_nearly_every_column_is_not_unstable():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    result = fs.select(X, 3 * X[:, :5].sum(axis=1) + rng.normal(size=300), k=7, model="linear")
    assert result.stability < 0.4 and result.findings == []


def examined(table, y, **options):
    return [(f.kind, *f.columns) for f in examine(make_dataset(table, y, **options))]


def test_leaks_of_every_kind_of_target():
    rng = np.random.default_rng(0)
    claims, died, years = rng.poisson(0.4, 400), rng.random(400) < 0.6, rng.uniform(0.5, 1, 400)
    several = pd.DataFrame({"size": np.where(died, Y, np.nan), "died": died})
    for y, options, column in [
        (claims, {"exposure": years}, claims * rng.gamma(2, size=400)),
        (Y, {"event": died}, np.where(died, rng.normal(size=400), np.nan)),
        (Y, {"event": died}, 30 * Y),
        (several, {}, np.exp(Y)),
    ]:
        assert examined(BASE, y, **options) == []
        assert examined(BASE.assign(after=column), y, **options) == [("leak", "after")]


def test_few_events_are_rare_but_few_censored_times_are_not():
    few = np.arange(400) % 50 == 0
    assert examined(BASE, Y, event=few) == [("rare_class", "event")]
    assert examined(BASE, Y, event=~few) == []
    assert examined(BASE, pd.DataFrame({"size": Y, "few": few})) == [("rare_class", "few")]


def test_a_sentinel_in_a_time_and_a_formula_in_huge_units():
    time = np.where(np.arange(400) % 20 == 0, 9999, Y)
    assert examined(BASE, time, event=Y > 6) == [("sentinel", "y")]
    assert examined(BASE * 1e200, (BASE.a - BASE.d).to_numpy()) == [("leak", "a", "d")]
