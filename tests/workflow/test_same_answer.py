"""One selection with every keyword, by every way in."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import scipy.sparse
from sklearn.base import clone

import featsift as fs
from featsift.cli import run
from tests.workflow.planted import noise, planted, verdicts

FIRST, LATER = planted(), planted(300, 1)
KEYWORDS = {"families": {"pair": ["b", "d"]}, "costs": {"pair": 1, "g": 2}, "budget": 2.0}
KEYWORDS |= {"adjust": ["c"]}


def found(result):
    """What selection.json says, less how the run was asked for."""
    plain = json.loads(result if isinstance(result, str) else result.to_json())
    return plain | {"run": None, "ranking": plain["ranking"] | {"run": None}}


@pytest.fixture(scope="module")
def expected():
    return found(fs.select(FIRST, "y", test=LATER, n_jobs=1, **KEYWORDS))


@pytest.mark.parametrize("n_jobs", [2, 5])
def test_any_number_of_workers(expected, n_jobs):
    assert found(fs.select(FIRST, "y", test=LATER, n_jobs=n_jobs, **KEYWORDS)) == expected


def test_the_selector(expected):
    X = FIRST.drop(columns="y")
    selector = clone(fs.AutoSelector(test=LATER, **KEYWORDS)).fit(X, FIRST.y)
    assert found(selector.selection_) == expected
    assert list(selector.transform(X)) == [name for name in X if name in expected["kept"]]


def test_the_command(expected, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FIRST.to_parquet("first.parquet")
    LATER.to_parquet("later.parquet")
    pl.DataFrame({"family": "pair", "column": ["b", "d"]}).write_csv("families.csv")
    pl.DataFrame({"name": ["pair", "g"], "cost": [1, 2]}).write_csv("costs.csv")
    flags = "--families families.csv --costs costs.csv --budget 2 --adjust c --test later.parquet"
    assert run(f"select first.parquet --target y {flags} --json --out out".split()) == 0
    assert found(capsys.readouterr().out) == expected
    assert found(fs.Selection.load("out/selection.json")) == expected


@pytest.mark.parametrize("way", [fs.select, lambda *data, **k: fs.AutoSelector(**k).fit(*data)])
def test_conditional_keeps_the_causes_and_not_their_echo(way):
    X, rng = noise(1000)
    X["echo"] = X.a + X.b + rng.normal(size=1000)
    result = way(X, X.a + X.b**2 + rng.normal(size=1000), method="conditional", fdr=0.01, cv=2)
    result = getattr(result, "selection_", result)
    assert set(result.kept) == {"a", "b"} and verdicts(result)["echo"] == "redundant"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"method": "auto"}, "needs a method with p-values"),
        ({"method": "mutual_info"}, "p-values"),
        ({"k": 2}, "leave k and tolerance out"),
        ({"fdr": 1.5}, "fdr must be"),
        ({"groups": np.arange(600) % 3}, "too few groups"),
    ],
)
def test_fdr_is_refused_where_it_cannot_hold(keywords, message):
    with pytest.raises(fs.InputError, match=message):
        fs.select(FIRST, "y", **{"method": "conditional", "fdr": 0.1} | keywords)


def test_a_wide_tables_drift_is_measured_only_for_the_columns_that_models_saw(monkeypatch):
    monkeypatch.setattr("featsift.search.shortlist.MODEL_COLUMNS", 100)
    X = scipy.sparse.random_array((600, 2000), density=0.2, rng=0, format="csr")
    y = X[:, [7]].toarray().ravel()
    result = fs.select(X[:400], y[:400], test=(X[400:], y[400:]), cv=2)
    assert result.kept == ["x7"] and 1 <= result.table["drift"].count() <= 100


def test_the_default_job_never_imports_lightgbm(tmp_path):
    FIRST.to_csv(path := str(tmp_path / "table.csv"), index=False)
    program = f"""
import sys
sys.modules["lightgbm"] = None
from featsift.cli import run
sys.exit(run(["select", {path!r}, "--target", "y", "--test", {path!r}, "--out", "out"]))
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "out" / "report.html").exists()
