import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import featsift as fs
from featsift.checks.screen import screen
from featsift.data.intake import make_dataset

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "y": rng.normal(size=40),
        "a": rng.normal(size=40),
        "site": rng.choice(list("uvw"), 40),
        "b": rng.normal(size=40),
        "count": rng.integers(1, 5, 40),
    }
)


def covariates_of(block):
    return block.data.covariates.matrix(), block.data.covariates.levels(0)


@pytest.mark.parametrize("convert", [lambda t: t, lambda t: pl.from_pandas(t).lazy()])
def test_adjusted_columns_are_no_features_and_every_view_has_them(convert):
    data = make_dataset(convert(TABLE), "y", adjust=["site", "b"]).take(np.arange(5, 30))
    assert data.names == ["a", "count"] and data.roles == (("adjust", "site"), ("adjust", "b"))
    expected = data.covariates.matrix()
    assert_array_equal(expected[:, 1], TABLE.b[5:30])
    shadowed = data.with_shadows(np.array([0]), [np.arange(25)[::-1]])
    for view in (data, data.in_memory(), shadowed, data.in_memory().take(columns=[1]).in_memory()):
        for values, levels in view.scan(covariates_of):
            assert_array_equal(values, expected)
            assert [levels[int(code)] for code in values[:, 0]] == TABLE.site[5:30].tolist()


@pytest.mark.parametrize("option", ["keep", "drop"])
def test_an_adjusted_column_cannot_be_kept_or_dropped(option):
    with pytest.raises(fs.InputError, match=f"{option} names 'b', which is used as adjust"):
        screen(make_dataset(TABLE, "y", adjust="b"), **{option: "b"})


def test_a_position_counts_the_callers_columns_in_every_view():
    data = make_dataset(TABLE, "y").take(columns=[0, 2]).in_memory()
    assert [data.names[j] for j in data.find([3, 1], "keep")] == ["b", "a"]
    with pytest.raises(fs.InputError, match="'y', which is the target"):
        data.find(0, "keep")


def test_weights_are_relative_and_repeats_are_counts():
    counts = TABLE["count"].to_numpy()
    weighted = make_dataset(TABLE, "y", sample_weight=1000 * counts)
    assert not weighted.repeated
    assert_allclose(weighted.total_weight, counts.sum() ** 2 / np.square(counts).sum())
    repeated = make_dataset(TABLE, "y", repeats="count")
    assert repeated.repeated and repeated.weights.tolist() == counts.tolist()


def test_false_refuses_groups_and_time():
    data = make_dataset(TABLE, "y", groups=False, time=False)
    assert data.refused == {"groups", "time"} and data.groups is None and data.time is None


def test_a_files_own_words_name_its_classes_and_levels(tmp_path):
    (tmp_path / "t.csv").write_text("paid,left\n" + "Y,No\nN,Yes\nY,No\n" * 5)
    data = make_dataset(tmp_path / "t.csv", "left")
    assert data.target.class_names == ["No", "Yes"]
    assert data.levels(0) == data.in_memory().levels(0) == ["N", "Y"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sample_weight": "count", "repeats": "count"}, "not both"),
        ({"repeats": np.full(40, 1.5)}, "1.5 in row 1; each must be a whole number"),
        ({"adjust": "y"}, "'y' is the target, so it cannot also be adjust"),
        ({"sample_weight": "y"}, "'y' is the target"),
        ({"y": ["y", "bb"]}, "'bb' not found; did you mean 'b'"),
        ({"y": ["y", "y"]}, "twice"),
        ({"y": None, "event": "a"}, "event describes the target"),
        ({"sample_weight": 1}, "a column name or one value for each row"),
        ({"groups": True}, "a column name or one value for each row"),
        ({"categorical": [True, False]}, "a mask cannot name columns"),
    ],
)
def test_roles_that_make_no_sense_are_refused(keywords, message):
    with pytest.raises(fs.InputError, match=message):
        make_dataset(TABLE, **{"y": "y"} | keywords)


def test_a_row_goes_only_if_it_has_none_of_several_targets():
    gapped = TABLE.assign(y=TABLE.y.mask(TABLE.index < 3), b=TABLE.b.mask(TABLE.index % 2 == 0))
    named = make_dataset(gapped, ["y", "b"])
    assert named.names == ["a", "site", "count"] and named.rows[:2].tolist() == [1, 3]
    for y in (gapped[["y", "b"]], pl.from_pandas(gapped[["y", "b"]]), gapped[["y", "b"]].values):
        assert_array_equal(make_dataset(TABLE[["a"]], y).target.labels, named.target.labels)


def test_a_structured_target_is_times_and_events():
    y = np.rec.fromarrays([TABLE.a > 0, TABLE["count"] * 1.5], names="died,months")
    expected = make_dataset(TABLE, y.months, event=y.died).target
    assert expected.kind == "survival"
    assert_array_equal(make_dataset(TABLE, y).target.labels, expected.labels)


@pytest.mark.parametrize(
    "words",
    [
        ["2026-01-01T10:00+05:00", "2026-01-01T06:00+00:00", "2026-01-01T07:00Z"],
        ["2026-01-01", "2026-01-01T09:00", "2026-01-01 10:00:30"],
        ["2025Q4", "2026Q1", "2026Q2"],
        ["2026-01-01 09:00 UTC", "2026-01-01 10:00 UTC", "2026-01-02 08:00 UTC"],
    ],
)
def test_time_as_text_runs_in_the_order_of_its_moments(words):
    data = make_dataset(np.eye(3), [0.5, 1, 2], time=[words[2], words[0], words[1]])
    assert data.resampler.time.tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    "words", [["2026-01-01 9:00", "2026-01-01 10:00"], ["2026-01-2", "2026-01-10"]]
)
def test_time_as_text_that_does_not_sort_as_time_is_refused(words):
    with pytest.raises(fs.InputError, match="time must hold dates or numbers"):
        make_dataset(np.eye(2), [0.5, 1], time=words)


def test_an_array_of_no_dimensions_is_no_role():
    with pytest.raises(fs.InputError, match="one value for each row"):
        make_dataset(np.eye(2), [0.5, 1], sample_weight=np.array(1.0))


def test_long_keys_that_lie_close_together_are_different_groups():
    keys = np.array([1, 2**62, 2**62 + 1, 2**62 + 2]).repeat(10)
    assert make_dataset(TABLE, "y", groups=keys).resampler.n_units == 4
