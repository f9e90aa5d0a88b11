import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold

from featsift.checks.screen import screen
from featsift.checks.units import infer_units
from featsift.data.intake import make_dataset

N = 1500


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def noise(rng, n=N, names="abc"):
    return pd.DataFrame(rng.normal(size=(n, len(names))), columns=list(names))


def inferred(X, y, cv=None, keep=None, drop=None, **options):
    table = make_dataset(X, np.asarray(y), **options)
    table, screened = infer_units(table, screen(table, keep, drop), cv)
    found = {f.kind: f.columns for f in screened.findings if f.kind != "identifier"}
    return table, [table.names[j] for j in screened.usable], found


def customers(rng, visits=5):
    who = rng.permutation(np.arange(N) // visits)
    own = noise(rng, names=["age", "income", "y"]).iloc[who].reset_index(drop=True)
    return who, own, own.y + rng.normal(size=N)


def campaign(rng, n=6000):
    """Calls in date order over 26 months, with the economy of each month but no date."""
    month = np.sort(rng.choice(26, n, p=rng.dirichlet(np.ones(26))))
    economy = noise(rng, 26, ["rate", "prices", "confidence"]).cumsum().round(2)
    X = pd.concat([noise(rng, n), economy.iloc[month].reset_index(drop=True)], axis=1)
    return X, rng.random(n) < 0.03 + 0.4 * (month / 25) ** 3, month


def test_a_key_is_known_by_its_name_its_attributes_or_its_target(rng):
    who, own, y = customers(rng)
    code = [f"c{one}" for one in who]
    for X, target, key in [
        (noise(rng).assign(customerId=who), y, "customerId"),
        (noise(rng).assign(code=code, age=own.age, income=own.income), y, "code"),
        (noise(rng).assign(code=code), own.y > 0, "code"),
        (noise(rng).assign(code=code), own.y, "code"),
    ]:
        table, usable, found = inferred(X, target)
        assert found == {"repeated_key": [key]} and key not in usable
        assert len(set(zip(table.groups, who, strict=True))) == len(set(table.groups)) == N // 5


def test_measurements_that_mark_people_give_groups_and_stay_candidates(rng):
    who, own, y = customers(rng)
    X = noise(rng).assign(age=(40 + 10 * own.age).round(), income=own.income, debt=own.y)
    table, usable, found = inferred(X, y)
    assert usable == list(X) and list(found) == ["repeated_key"]
    assert len(set(zip(table.groups, who, strict=True))) == len(set(table.groups)) == N // 5


def test_the_outer_of_two_keys_is_taken_even_if_dropped_or_sorted(rng):
    who, own, y = customers(rng, 10)
    X = own[["age", "income"]].assign(order_id=2 * who + rng.integers(2, size=N), user_id=who)
    X, order = X.assign(a=rng.normal(size=N)), np.argsort(who)
    assert inferred(X, y, drop="user_id")[2] == {"repeated_key": ["user_id"]}
    assert inferred(X.iloc[order], y[order])[2] == {"repeated_key": ["user_id"]}


def test_rows_without_a_key_are_units_of_their_own(rng):
    who, _, y = customers(rng)
    table = inferred(noise(rng).assign(patient=np.where(who < 50, np.nan, who)), y)[0]
    assert table.resampler.n_units == 250 + 250


def test_a_category_is_no_key_even_beside_its_recodings(rng):
    level = rng.integers(60, size=N)
    y = 2 * rng.normal(size=60)[level] + 0.3 * rng.normal(size=N)
    store = pd.Series([f"s{one}" for one in level])
    X = noise(rng).assign(store=store)
    recoded = X.assign(
        number=rng.permutation(60)[level],
        title=store.str.upper(),
        region=[f"r{one % 5}" for one in level],
        frequency=store.map(store.value_counts()),
        encoded=pd.Series(y).groupby(store).transform("mean"),
    )
    age = pd.DataFrame({"age": level, "square": (level - 30) ** 2, "band": level // 10})
    for table in (X, X.join(pd.get_dummies(store, dtype=float)), recoded, noise(rng).join(age)):
        assert inferred(table, y)[2] == {}
    assert inferred(noise(rng).join(age), np.sin(level / 10))[2] == {}


def test_series_are_found_in_the_files_order(rng):
    walks = noise(rng).cumsum()
    X, y, month = campaign(rng)
    for table, target in [
        (walks, rng.normal(size=N).cumsum()),
        (walks, rng.exponential(size=N).cumsum()),
        (X, y),
        (X.assign(month=[f"m{one}" for one in month]), y),
        (X.assign(employed=5000 - month**2), y),
    ]:
        data, _, found = inferred(table, target)
        assert found == {"time_order": ["y"]} and data.groups is None
        assert all(train.max() < test.min() for train, test in data.resampler.folds())


def test_series_are_found_by_a_date_in_shuffled_rows(rng):
    X, y, month = campaign(rng)
    order, start = rng.permutation(len(X)), pd.Timestamp("2020")
    X["when"] = start + pd.to_timedelta(30 * month + rng.integers(30, size=len(X)), "D")
    seasonal = np.sin(month) + rng.normal(size=len(X))
    for table, target in [(X, y), (X[["a", "when"]], seasonal)]:
        data, usable, found = inferred(table.iloc[order], target[order])
        assert found == {"time_order": ["when"]} and "when" in usable
        assert (np.diff(month[order][np.argsort(data.time)]) >= 0).all()


@pytest.mark.parametrize("by", [["y"], ["yes"], ["a"], ["region"], ["region", "a"], ["yes", "a"]])
def test_a_sorted_table_is_no_series(rng, by):
    X, region = noise(rng), rng.integers(6, size=N)
    X = X.assign(region=[f"r{one}" for one in region], wealth=rng.normal(size=6)[region])
    X = X.assign(echo=X.a + 0.1 * X.c, band=X.a.round(), near=X.a + 0.3 * X.b)
    y = 3 * X.a + X.wealth + 0.3 * rng.normal(size=N)
    order = X.assign(y=y, yes=y > 0).sort_values(by).index
    assert inferred(X.iloc[order], y[order] > 0 if "yes" in by else y[order])[2] == {}


def test_series_that_follow_one_another_are_cut_by_their_date(rng):
    X = pd.concat([noise(rng, 150).cumsum() for _ in range(10)])
    X["day"] = pd.Timestamp("2020") + pd.to_timedelta(X.index, "D")
    assert inferred(X.drop(columns="a"), X.a)[2] == {"time_order": ["day"]}


def test_a_timestamp_may_be_a_number(rng):
    X = (
        noise(rng)
        .cumsum()
        .assign(timestamp=1.6e9 + 3600 * np.arange(N))
        .sample(frac=1, random_state=0)
    )
    assert inferred(X.drop(columns="a"), X.a)[2] == {"time_order": ["timestamp"]}


def test_grids_clusters_and_curves_in_their_own_order_are_no_series(rng):
    grid = pd.MultiIndex.from_product([rng.permutation(k) for k in (6, 6, 8, 4)]).to_frame(False)
    y = np.sort(rng.uniform(0, 10, N))
    curves = noise(rng) / 10 + np.column_stack([np.sin(y), np.cos(y), (y - 5) ** 2])
    clusters = make_classification(N, n_informative=4, class_sep=3, shuffle=False, random_state=0)
    for X, target in [(grid, grid.sum(axis=1) + rng.random(len(grid))), (curves, y), clusters]:
        assert inferred(X, target)[2] == {}


def test_slow_columns_without_a_slow_target_are_no_series(rng):
    X = noise(rng).cumsum().assign(d=rng.normal(size=N))
    assert inferred(X, X.d + rng.normal(size=N))[2] == {}


def test_what_the_caller_says_stands(rng):
    who, _, y = customers(rng)
    X, walks, walk = noise(rng).assign(user_id=who), noise(rng).cumsum(), y.cumsum()
    assert inferred(X, y, groups=False)[2] == inferred(X, y, keep="user_id")[2] == {}
    assert inferred(walks, walk, time=False)[2] == {}
    table, usable, found = inferred(X, y, cv=KFold(3))
    assert table.groups is None and "user_id" in usable and list(found) == ["repeated_key"]
    table, _, found = inferred(walks, walk, cv=KFold(3))
    assert table.time is None and list(found) == ["time_order"]


def test_a_tall_table_is_judged_from_a_part():
    rng, n = np.random.default_rng(0), 150_000
    assert list(inferred(*campaign(rng, n)[:2])[2]) == ["time_order"]
    X = noise(rng, n).assign(user_id=rng.integers(n // 3, size=n))
    assert inferred(X, X.a)[2] == {"repeated_key": ["user_id"]}


def test_of_the_suite_only_the_grants_are_in_time_order(shared):
    for path in sorted((shared / "data" / "suite").iterdir()):
        table = make_dataset(path, "target")
        found = [f.kind for f in infer_units(table, screen(table))[1].findings]
        assert found == ["time_order"] * (path.stem == "grants"), path.stem


def test_a_table_sorted_by_a_column_whose_square_it_holds_is_no_series(rng):
    X = noise(rng).sort_values("a").assign(square=lambda t: t.a**2, wave=lambda t: np.sin(2 * t.a))
    assert inferred(X, X.a + X.square + rng.normal(size=N))[2] == {}


def test_rows_that_come_person_by_person_are_groups_and_no_series(rng):
    who, own, y = customers(rng, 10)
    X, order = noise(rng).assign(age=own.age, income=own.income, debt=own.y), np.argsort(who)
    assert list(inferred(X.iloc[order], y[order])[2]) == ["repeated_key"]


def test_days_of_many_rows_are_a_series_still(rng):
    days = noise(rng, 300, ["rate", "prices", "y"]).cumsum().iloc[np.arange(N) // 5]
    X = days.reset_index(drop=True).join(noise(rng))
    assert inferred(X.drop(columns="y"), X.y + X.a)[2] == {"time_order": ["y"]}


def test_boston_town_by_town_is_no_series(shared):
    X = pd.read_csv(shared / "data" / "boston.csv")
    assert "time_order" not in inferred(X.drop(columns="medv"), X.medv)[2]


@pytest.mark.parametrize("name", ["T", "time"])
def test_a_measurement_with_the_name_of_time_and_a_close_correlate_is_no_series(rng, name):
    X = noise(rng)
    X[name] = X.a + 0.05 * rng.normal(size=N)
    assert inferred(X, X.a + X.b + rng.normal(size=N))[2] == {}
