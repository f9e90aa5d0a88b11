import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import featsift as fs
from tests.tables import CHURN
from tests.workflow.planted import KINDS, as_kind, planted

# Written by the first release. It is never regenerated: later formats get files of their own.
VERSION_1 = Path(__file__).with_name("selection-1.json")
# Of examples/loans.csv, with families, costs, a budget, a covariate and a test table. Nor is this.
VERSION_2 = Path(__file__).with_name("selection-2.json")


@pytest.fixture
def selection():
    return fs.Selection.load(VERSION_1)


def only_keys_of(old, new):
    if isinstance(old, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [only_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_a_version_1_file_opens_whole(selection, tmp_path):
    selection.save(tmp_path / "again.json")
    old, new = (json.loads(path.read_text()) for path in (VERSION_1, tmp_path / "again.json"))
    assert (old.pop("format_version"), new.pop("format_version")) == (1, 2)
    assert only_keys_of(old, new) == old
    assert [finding.severity for finding in selection.findings] == ["note"]
    assert selection.table.filter(verdict="kept").height == len(selection.kept) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("not json", "is not a selection.json"),
        ("[1]", "is not a selection.json"),
        ('{"format_version": 1}', "is not a selection.json"),
        (
            json.dumps(json.loads(VERSION_1.read_text()) | {"kept": "age"}),
            "is not a selection.json",
        ),
        ('{"format_version": 3}', "upgrade"),
    ],
    ids=range(5),
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "file.json").write_text(text)
    with pytest.raises(fs.InputError, match=message):
        fs.Selection.load(tmp_path / "file.json")


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_transform_keeps_rows_values_and_types(selection, convert):
    frame = pd.DataFrame(
        {
            "support_calls": 2**60 + np.arange(3),
            "other": 1,
            "contract": pd.Categorical(["b", None, "a"]),
            "monthly_fee": np.float32([1, np.nan, 3]),
            "tenure_months": pd.array([1, None, 2], "Int8"),
        }
    )
    as_fitted = [column.name for column in selection.columns if column.verdict == "kept"]
    assert selection.transform(convert(frame)).equals(convert(frame[as_fitted]))
    with pytest.raises(fs.InputError, match="'monthly_fee'"):
        selection.transform(convert(frame.drop(columns="monthly_fee")))


def test_a_version_2_file_opens_whole():
    selection = fs.Selection.load(VERSION_2)
    old = json.loads(VERSION_2.read_text(encoding="utf-8"))
    assert only_keys_of(old, json.loads(selection.to_json())) == old
    score = next(column for column in selection.columns if column.name == "bureau_score")
    assert (score.verdict, score.family, score.cost) == ("kept", "bureau", 0.6)
    assert 0 < score.worth_low < score.worth < score.worth_high and score.drift > 0
    assert selection.cost <= 0.7 and selection.estimate.test.interval[0] > 0.5


def test_a_version_2_file_still_gives_its_report_and_its_drift(tmp_path):
    selection = fs.Selection.load(VERSION_2)
    selection.report(tmp_path / "report.html")
    assert "bureau_score" in (tmp_path / "report.html").read_text(encoding="utf-8")
    saved = dict(selection.table.filter(verdict="kept").select("name", "drift").iter_rows())
    found = fs.drift(selection, CHURN.with_name("loans_next.csv"))
    assert dict(zip(found.names, found.values, strict=True)) == pytest.approx(saved)


@pytest.mark.parametrize("kind", KINDS)
def test_a_selection_of_any_kind_of_target_comes_back_as_it_was_saved(kind, tmp_path):
    (first, arguments), (later, _) = (as_kind(planted(300, seed), kind) for seed in (0, 1))
    result = fs.select(first, test=later.drop(columns="f"), k=2, cv=2, **arguments)
    result.save(tmp_path / "selection.json")
    again = fs.Selection.load(tmp_path / "selection.json")
    assert json.loads(again.to_json()) == json.loads(result.to_json())
    assert again.columns == result.columns
    assert np.isnan(again.estimate.test.all_features)
