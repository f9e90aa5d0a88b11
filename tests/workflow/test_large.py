"""Tables on disk and sparse tables give the answers that they give in memory."""

import tempfile
import tracemalloc

import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

import featsift as fs
from featsift.data import memory, sources
from featsift.search import shortlist
from featsift.search.catalogue import METHODS

SPARSE = [name for name, method in METHODS.items() if method.sparse and method.scope != "table"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        rng.normal(size=(1000, 130)).round(3), schema=[f"c{j}" for j in range(130)]
    )
    level = rng.choice(list("abc"), 1000)
    return frame.with_columns(
        level=level,
        y=pl.col("c7") * 2 + pl.col("c99") + 2 * (level == "a") + rng.normal(0, 0.5, 1000),
    )


@pytest.fixture(params=["file", "folder", "csv", "lazy"])
def on_disk(request, table, tmp_path):
    for number, part in enumerate(table.iter_slices(400)):
        (tmp_path / "folder").mkdir(exist_ok=True)
        part.write_parquet(tmp_path / "folder" / f"{number}.parquet")
    table.write_parquet(tmp_path / "file.parquet")
    table.write_csv(tmp_path / "table.csv")
    forms = {
        "file": tmp_path / "file.parquet",
        "folder": tmp_path / "folder",
        "csv": tmp_path / "table.csv",
    }
    return forms.get(request.param, pl.scan_parquet(tmp_path / "file.parquet"))


def test_scores_are_exact_and_no_read_passes_the_limit(table, on_disk, monkeypatch):
    widths, load = [], sources.LazySource.load
    monkeypatch.setattr(
        sources.LazySource,
        "load",
        lambda self, columns: widths.append(len(columns)) or load(self, columns),
    )
    for method in ("pearson", "spearman", "mutual_info", "anova"):
        assert_allclose(
            fs.score(on_disk, "y", method, memory_limit="500kB").values,
            fs.score(table, "y", method).values,
            rtol=1e-12,
        )
    assert 1 < max(widths) <= 500_000 / 8000


def test_select_screens_by_blocks_and_says_so(table, tmp_path, monkeypatch):
    monkeypatch.setattr(shortlist, "MODEL_CELLS", 1000)
    table.write_parquet(tmp_path / "table.parquet")
    result = fs.select(tmp_path / "table.parquet", "y", memory_limit="800kB", cv=2, k=3)
    assert set(result.kept) == {"c7", "c99", "level"} and "down to 100" in result.run.notes[-1]


@pytest.mark.parametrize("target", ["y", "absent"])
def test_a_large_csvs_temporary_copy_is_removed(table, tmp_path, monkeypatch, target):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    table.write_csv(tmp_path / "table.csv")
    try:
        assert fs.score(tmp_path / "table.csv", target, "pearson", memory_limit="300kB").top(1) == [
            "c7"
        ]
    except fs.InputError:
        assert target == "absent"
    assert not list(scratch.iterdir())


def test_a_job_that_cannot_fit_is_refused_with_what_it_needs(table, monkeypatch):
    with pytest.raises(fs.InputError, match="raise memory_limit"):
        fs.score(table.lazy(), "y", "pearson", memory_limit=1000)
    monkeypatch.setattr(memory, "_machine_memory", lambda: 100_000)
    with pytest.raises(fs.InputError, match="needs about"):
        fs.score(table.lazy(), "y", "ridge")


@pytest.mark.parametrize("method", SPARSE)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_sparse_scores_equal_dense_ones(method, classes):
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(300, 24)).round(1) * (rng.random((300, 24)) < np.linspace(0, 1.1, 24))
    X[:, ::2] = np.abs(X[:, ::2])
    y = rng.integers(classes, size=300) if classes else (X[:, 9] + rng.normal(size=300)).round(1)
    if not classes and not METHODS[method].takes("regression"):
        y = y > 1
    for weights in (None, rng.integers(3, size=300)) if METHODS[method].weights else (None,):
        sparse, dense = (
            fs.score(form, y, method, sample_weight=weights)
            for form in (scipy.sparse.csr_matrix(X), X)
        )
        assert_allclose(sparse.values, dense.values, rtol=1e-9, atol=1e-12)
        assert sparse.notes == dense.notes


def test_a_sparse_table_is_never_made_dense():
    X = scipy.sparse.random_array((5000, 20_000), density=3e-4, rng=0)
    y = np.arange(5000) % 2
    for method in SPARSE:
        fs.score(X.tocsc()[:, :50], y, method)
        tracemalloc.start()
        fs.score(X, y, method)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20e6, method


def test_select_on_a_sparse_table():
    rng = np.random.default_rng(1)
    X = rng.poisson(0.15, size=(600, 60))
    result = fs.select(
        scipy.sparse.csr_array(X), 3 * X[:, 4] - 2 * X[:, 30] + rng.normal(0, 0.5, 600), cv=3
    )
    assert result.kept[:2] == ["x4", "x30"]
    assert scipy.sparse.issparse(result.transform(scipy.sparse.csr_array(X)))


def test_pcmac_scores_the_same_sparse_and_dense(shared):
    file = scipy.io.loadmat(shared / "data" / "PCMAC.mat")
    for method in SPARSE:
        sparse, dense = (
            fs.score(X, file["Y"], method) for X in (scipy.sparse.csr_array(file["X"]), file["X"])
        )
        assert_allclose(sparse.values, dense.values, rtol=1e-8, atol=1e-12, err_msg=method)
