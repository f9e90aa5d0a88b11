import datetime as dt
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.files import ReadOptions
from featsift.scores.drift import make_baselines
from featsift.workflow.drift import drift, drift_warnings

VERSION_1 = Path(__file__).parents[1] / "results" / "selection-1.json"


def formula(old, new):
    old, new = (np.maximum(np.array(counts) / sum(counts), 1e-4) for counts in (old, new))
    return np.sum((new - old) * np.log(new / old))


def column(values, counts):
    cells = [value for value, count in zip(values, counts, strict=True) for _ in range(count)]
    return pl.DataFrame({"x": cells})


def customers(seed, n=2000):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "income": rng.lognormal(10, 1, n),
            "town": rng.choice(["Ayr", "Bath", "Cork"], n),
            "branch": rng.choice(["007", "012", "345"], n),
            "owner": rng.random(n) < 0.3,
            "joined": pl.Series(rng.integers(10_000, 12_000, n), dtype=pl.Int32).cast(pl.Date),
        }
    )


def selection_of(table):
    baselines = make_baselines(make_dataset(table))
    return replace(fs.Selection.load(VERSION_1), kept=table.columns, baselines=baselines)


@pytest.mark.parametrize(
    "values, old, new",
    [
        (["a", "b", "c"], [50, 30, 20], [20, 30, 50]),
        (["a", "b", None], [50, 45, 5], [40, 30, 30]),
        (["a", "b", "new"], [60, 40, 0], [50, 30, 20]),
        ([0, 1], [3, 97], [30, 70]),
        ([0, 1, 2], [50, 50, 0], [50, 20, 30]),
        ([1.5, 2.5, None], [50, 50, 0], [40, 40, 20]),
        ([7.0, 8.0], [100, 0], [50, 50]),
        ([False, True], [90, 10], [60, 40]),
    ],
)
def test_the_index_equals_its_formula(values, old, new):
    found = drift(column(values, old), column(values, new))
    assert found.values[0] == pytest.approx(formula(old, new))
    assert sum(found.details["x"]["new"]) == pytest.approx(1)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_numbers_are_cut_at_the_old_tables_tenths(unit):
    old, new = np.arange(1000.0), np.random.default_rng(0).integers(-100, 800, 700).astype(float)
    counts = np.bincount(np.clip(new // 100, 0, 9).astype(int), minlength=10)
    found = drift(old[:, None] * unit, new[:, None] * unit)
    assert found.values[0] == pytest.approx(formula([1] * 10, counts))


def test_an_infinity_is_the_largest_value():
    old = np.arange(100.0)[:, None]
    assert drift(old, np.where(old > 94, np.inf, old)).values[0] == 0


def test_storage_is_no_drift():
    X = np.random.default_rng(0).choice([0, 0.1, 0.7], (300, 2))
    X[:, 1] = 0.1
    assert not drift(X, X.astype(np.float32)).values.any()
    assert not drift(scipy.sparse.csr_array(X), X).values.any()
    codes = pd.DataFrame({"code": [3, 4, 5] * 50})
    assert not drift(codes, codes.astype(float), categorical="code").values.any()


def test_a_few_rows_of_the_same_population_raise_no_alarm():
    selection = selection_of(customers(0))
    alarms = [drift_warnings(selection, customers(seed, 1 + seed % 40)) for seed in range(1, 120)]
    assert sum(map(len, alarms)) <= 2


@pytest.mark.parametrize("limit", [None, "100KB"])
@pytest.mark.parametrize(
    "change, sentence",
    [
        (pl.col("income"), None),
        (pl.col("income") * 12, "'income' has drifted"),
        (pl.lit(None).alias("income"), "'income' has gone empty"),
        (pl.lit(None).alias("town"), "'town' has gone empty"),
        (pl.col("town").replace("Ayr", "Derry"), "'town' has drifted"),
        (pl.col("town").str.len_chars(), "'town' has changed kind"),
        (pl.col("town").alias("income"), "'income' has changed kind"),
        (pl.col("income").alias("joined"), "'joined' has changed kind"),
        (pl.col("joined") + dt.timedelta(3000), "'joined' has drifted"),
    ],
)
def test_a_saved_selection_says_what_changed_in_a_file(tmp_path, change, sentence, limit):
    saved, path = tmp_path / "selection.json", tmp_path / "new.csv"
    selection_of(customers(0)).save(saved)
    customers(1).with_columns(change).write_csv(path)
    found = drift_warnings(fs.Selection.load(saved), path, memory_limit=limit)
    assert [line[: len(sentence or line)] for line in found] == [sentence] * bool(sentence)
    np.testing.assert_allclose(drift(saved, path).values, drift(customers(0), path).values)


def test_a_word_among_numbers_is_named():
    new = customers(1).with_columns(pl.col("income").cast(str))
    assert drift_warnings(selection_of(customers(0)), new) == []
    new[5, "income"] = "forty"
    assert "'forty'" in drift_warnings(selection_of(customers(0)), new)[0]


def test_summaries_hold_no_rows():
    table = customers(0).with_columns(name=pl.format("person {}", pl.int_range(2000)))
    saved = json.dumps(json.loads(selection_of(table).to_json())["baselines"])
    assert "person" not in saved
    assert not any(repr(value) in saved for value in table["income"])


def test_columns_are_matched_by_name():
    old, new = customers(0), customers(1)
    found = drift(old, new.select("joined", "town"))
    assert found.notes[0] == "not in the new table"
    assert found.values[1] == drift(old, new).values[1]
    with pytest.raises(fs.InputError, match="lacks 'income'"):
        drift(selection_of(old), new.drop("income"))
    with pytest.raises(fs.InputError, match="no summaries"):
        drift(VERSION_1, new)


def test_words_in_a_file_are_read_as_they_were_the_first_time(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("town,reply\n" + "Ayr,yes\nAyr,no\nayr,yes\nBath,no\n" * 100 + "Bath,maybe\n")
    new.write_text("town,reply\n" + "Ayr,yes\nAyr,no\nayr,yes\nBath,no\n" * 50)
    found = drift(old, new)
    assert found.notes == ["", ""]
    assert found.values.max() < 0.01


def test_a_file_may_lack_some_columns_and_spoil_others(tmp_path):
    new = customers(1).drop("branch").with_columns(extra=pl.int_range(2000).cast(str))
    new[7, "extra"] = "seven"
    new.write_csv(path := tmp_path / "new.csv")
    assert drift(customers(0), path).notes == ["", "", "not in the new table", "", ""]


def test_a_word_among_a_files_numbers_hides_no_other_columns_drift(tmp_path):
    new = customers(1).with_columns(pl.col("income").cast(str), town=pl.lit("Ayr"))
    new[5, "income"] = "forty"
    new.write_csv(path := tmp_path / "new.csv")
    word, moved = drift_warnings(selection_of(customers(0)), path)
    assert word.startswith("column 'income', row 6: 'forty' is not a number")
    assert moved.startswith("'town' has drifted")


def test_a_selections_codes_for_missing_hold_in_the_new_file(tmp_path):
    x = np.random.default_rng(0).normal(size=300)
    pl.DataFrame({"x": np.where(x > 1, -200, x), "y": x}).write_csv(path := tmp_path / "air.csv")
    selection = fs.select(path, "y", model="linear", reading=ReadOptions(missing=("-200",)))
    assert drift(selection, path).values.tolist() == [0]


def test_a_table_has_not_drifted_from_itself_though_its_rows_without_a_target_differ():
    x = np.random.default_rng(0).normal(size=1000)
    table = pl.DataFrame({"x": x, "y": np.where(x < 0.5, x**3, np.nan)})
    assert drift(fs.select(table, "y"), table).values == pytest.approx([0])


def test_the_file_of_a_selection_is_read_as_it_was_then(tmp_path):
    months = np.random.default_rng(0).integers(1, 13, 300)
    table = pl.DataFrame({"day": [f"01/{month:02}/2020" for month in months], "y": months + 0.5})
    table.write_csv(path := tmp_path / "days.csv")
    selection = fs.select(path, "y", time=False, reading=ReadOptions(date_order="dmy"))
    assert drift(selection, path).values.tolist() == [0]


def test_yes_and_no_have_not_drifted_where_a_reader_made_them_booleans():
    yes = np.arange(300) % 3 == 0
    words, booleans = (pl.DataFrame({"x": x}) for x in (np.where(yes, "Yes", "No"), yes))
    assert drift(words, booleans).values.tolist() == [0]


def test_booleans_have_not_changed_kind_where_a_frame_holds_their_words():
    yes = np.arange(300) % 3 == 0
    words, booleans = (pl.DataFrame({"x": x}) for x in (np.where(yes, "Yes", "No"), yes))
    moved = drift(booleans, words)
    assert moved.values.tolist() == [0] and moved.notes == [""]


def test_infinities_are_the_same_values_in_both_tables():
    x = np.random.default_rng(0).normal(size=(4000, 1))
    x[::3] = np.inf
    assert drift(x[:3000], x[3000:]).values[0] < 0.05
    assert drift(x[:3000], np.nan_to_num(x[3000:], posinf=0)).values[0] > 0.25
