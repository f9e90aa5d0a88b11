import numpy as np
import pandas as pd
import pytest

from featsift.data.intake import make_dataset
from featsift.workflow.evidence import summarise

RNG = np.random.default_rng(0)
N = 600
TABLE = pd.DataFrame(
    {
        "age": np.where(RNG.random(N) < 0.1, np.nan, RNG.normal(size=N)),
        "region": RNG.choice(list("abc"), N),
        "grade": pd.Categorical.from_codes(RNG.integers(3, size=N), ["low", "mid", "high"], True),
    }
)
YEARS, COUNTS = RNG.uniform(0.1, 2, N), RNG.poisson(2, N)


def evidence(y, table=TABLE, **options):
    data = make_dataset(table, y, **options)
    return summarise(data, np.arange(data.n_columns))


def test_numbers_have_quartiles_in_even_ranges_and_levels_keep_their_order():
    age, region, grade = evidence(YEARS).profiles
    assert sum(age.counts) == N and np.ptp(age.counts[:-1]) <= 2 and age.labels[-1] == "(missing)"
    assert age.positions[0] == np.median(np.sort(TABLE.age)[: age.counts[0]])
    assert grade.labels == ["low", "mid", "high"]
    for level, found in zip(region.labels, region.summary, strict=True):
        own = YEARS[TABLE.region == level]
        assert found == np.quantile(own, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()


def test_counts_have_rates_by_level():
    region = evidence(COUNTS, exposure=YEARS).profiles[1]
    sums = pd.DataFrame({"count": COUNTS, "years": YEARS}).groupby(TABLE.region).sum()
    expected = (sums["count"] / sums.years)[region.labels]
    assert np.ravel(region.summary) == pytest.approx(expected)


def test_times_have_a_few_curves_that_end_with_their_follow_up():
    time = np.where(TABLE.region == "a", YEARS / 4, YEARS)
    found = evidence(time, event=time < 0.4)
    age, region, _ = found.profiles
    assert len(age.labels) == 5 and np.shape(age.summary) == (5, len(found.times))
    assert region.summary[region.labels.index("b")] == pytest.approx(
        [np.mean(time[TABLE.region == "b"] > at) for at in found.times], abs=1e-4
    )
    short = evidence(time, event=(COUNTS > 3) & (TABLE.region != "a")).profiles[1]
    assert np.isnan(short.summary[short.labels.index("a")][-1])


def test_several_targets_have_their_means_where_known():
    Y = pd.DataFrame({"age": TABLE.age, "many": COUNTS > 2})
    region = evidence(Y).profiles[1]
    expected = Y.groupby(TABLE.region).mean().loc[region.labels]
    assert np.array(region.summary) == pytest.approx(expected.to_numpy())


def test_a_files_own_words_label_its_levels(tmp_path):
    TABLE.assign(member=RNG.choice(["No", "Yes"], N))[["member"]].to_csv(tmp_path / "t.csv")
    assert evidence(YEARS, tmp_path / "t.csv").profiles[-1].labels == ["No", "Yes"]


def test_a_few_rows_below_a_common_value_are_no_range_of_their_own():
    tenure = np.concatenate([[-0.0] * 3, [1] * 97, 2 + np.arange(500) % 70])
    profile = evidence(YEARS, pd.DataFrame({"tenure": tenure})).profiles[0]
    assert min(profile.counts) > 20 and profile.labels[0].startswith("0 to ")


def test_dates_and_times_label_their_steps_even_at_the_end_of_the_calendar():
    days = np.resize(np.array(["2020-03-01", "9999-12-31T23:59:59.999999"], "datetime64[us]"), N)
    hours = np.resize(np.array(["1970-01-01T08:30", "1970-01-01T17:05"], "datetime64[us]"), N)
    day, hour = evidence(YEARS, pd.DataFrame({"day": days, "hour": hours})).profiles
    assert day.labels[0] == "2020-03-01" and day.counts == [N // 2] * 2
    assert hour.labels == ["08:30", "17:05"]


def test_a_column_of_ticks_and_blanks_is_associated_by_its_ticks():
    ticked = YEARS > 1
    table = pd.DataFrame({"years": YEARS, "tick": np.where(ticked, 1, np.nan)})
    expected = table.years.corr(pd.Series(ticked * 1), method="spearman")
    assert evidence(COUNTS, table).association.matrix[0][1] == pytest.approx(expected, abs=1e-3)
