"""Properties that every registered score must have."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import featsift as fs
from featsift.search.catalogue import METHODS

N = 240
RANGES = dict.fromkeys(["pearson", "spearman", "kendall"], (-1, 1))
RANGES |= dict.fromkeys(
    ["auc", "distance_correlation", "mic", "mic_e", "tic_e", "stability", "rfe", "lightgbm_gain"],
    (0, 1),
)
RANGES |= dict.fromkeys(["variance", "anova", "f_regression", "chi2", "chi2_counts"], (0, np.inf))
# These two are defined on the raw values.
HAVE_UNITS = ("variance", "chi2_counts")
SUPERVISED = [name for name, method in METHODS.items() if method.takes("classification")]
every_method = pytest.mark.parametrize("name", METHODS)


def sample(name, seed=0):
    """Positive columns, of which the first matters most and the second a little."""
    rng = np.random.default_rng(seed)
    X = rng.gamma(4, size=(N, 5))
    X[:, 3] = X[:, 3].round()
    y = 2 * X[:, 0] - X[:, 1] + rng.normal(size=N)
    if METHODS[name].kinds == ("survival",):
        return X, np.rec.fromarrays([np.arange(N) % 5 > 0, np.exp(y / 4)], names="event,time")
    needs_classes = METHODS[name].kinds == ("classification",) or name == "anova"
    return X, (y > np.median(y)).astype(int) if needs_classes else y


def assert_same(name, found, expected, exactly=False, tested=False):
    if tested or (METHODS[name].seeded and not exactly):
        assert found.top(1) == expected.top(1)
    else:
        assert_allclose(found.values, expected.values, rtol=1e-6, atol=1e-9)


@every_method
def test_row_order_does_not_matter(name):
    X, y = sample(name)
    by_target = np.argsort(y, kind="stable")
    assert_same(name, fs.score(X[by_target], y[by_target], name), fs.score(X, y, name))


@every_method
def test_column_order_does_not_matter(name):
    X, y = sample(name)
    frame = pd.DataFrame(X, columns=list("abcde"))
    backwards, forwards = fs.score(frame.iloc[:, ::-1], y, name), fs.score(frame, y, name)
    assert backwards.top(1) == forwards.top(1)
    if not METHODS[name].seeded:
        assert_allclose(backwards.values[::-1], forwards.values, rtol=1e-9)


@pytest.mark.parametrize("name", [name for name in METHODS if name not in HAVE_UNITS])
def test_units_and_offsets_do_not_matter(name):
    X, y = sample(name)
    X = (X * 1024).round() / 1024  # so that the changes below are exact
    moved = X * [2.0**-30, 2.0**20, 1, 1, 2.0**-10] + [0, 0, 2.0**40, -(2.0**30), 1]
    assert_same(
        name, fs.score(moved, y, name), fs.score(X, y, name), exactly=name != "lightgbm_gain"
    )


@pytest.mark.parametrize("unit", [2.0**-700, 2.0**-270, 2.0**270, 2.0**700])
@pytest.mark.parametrize("name", [n for n, method in METHODS.items() if method.family == "filter"])
def test_huge_and_tiny_units_give_the_ordinary_answer(name, unit):
    X, y = sample(name)
    X[:, 4] = np.maximum(X[:, 4] - 5, 0) ** 2
    options = {"scaled": True} if name == "variance" else {}
    expected = fs.score(X, y, name, **options)
    y = y * unit if y.dtype == float else y
    for form in (np.ascontiguousarray, np.asfortranarray, scipy.sparse.csr_array):
        found = fs.score(form(X * unit), y, name, **options)
        if name == "chi2_counts":
            assert_allclose(found.values / unit, expected.values, rtol=1e-9)
            continue
        assert_allclose(found.values, expected.values, rtol=1e-6, atol=1e-9)
        if expected.pvalues is not None:
            assert_allclose(found.log_pvalues, expected.log_pvalues, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("name", [n for n in SUPERVISED if METHODS[n].family == "filter"])
def test_ticks_and_blanks_are_two_values(name):
    X, y = sample(name)
    ticked = X[:, 0] > 4
    blanks, zeros = (np.column_stack([np.where(ticked, 1, no), X[:, 1]]) for no in (np.nan, 0))
    assert_allclose(fs.score(blanks, y, name).values, fs.score(zeros, y, name).values, rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "role"), [("count", "exposure"), ("survival", "event"), ("several", None)]
)
@every_method
def test_a_kind_of_target_is_scored_or_refused_by_name(name, kind, role):
    rng = np.random.default_rng(5)
    X = rng.gamma(4, size=(N, 3))
    y = rng.poisson(X[:, 1] ** 2, size=(2, N)).T + 1.0
    keywords = {role: np.ones(N)} if role else {}
    y = y[:, 0] if role else y
    if METHODS[name].takes(kind):
        assert fs.score(X, y, name, **keywords).top(1) == ["x1"]
    elif METHODS[name].kinds:
        with pytest.raises(fs.InputError, match=f"{name} needs .* the task is {kind}.*score_test"):
            fs.score(X, y, name, **keywords)


@every_method
def test_storage_and_workers_do_not_matter(name):
    X, y = sample(name)
    X = np.maximum((4 * X).round() - 14, 0)
    expected = fs.score(X, y, name, n_jobs=1)
    forms = [
        np.asfortranarray(X),
        X.astype(np.float32),
        X.astype(np.int32),
        pd.DataFrame(X),
        pl.DataFrame(X),
    ]
    for form in [*forms, pa.table(pd.DataFrame(X)), pl.LazyFrame(X), scipy.sparse.csr_array(X)]:
        found = fs.score(form, y, name, n_jobs=3)
        assert_allclose(
            found.values,
            expected.values,
            rtol=1e-5 if scipy.sparse.issparse(form) else 1e-9,
            atol=1e-7,
        )


@every_method
def test_useless_columns_get_nan_and_a_reason(name):
    X, y = sample(name)
    frame = pd.DataFrame(
        {
            "signal": X[:, 0],
            "flat": 1e9 + 0.1,
            "blank": np.nan,
            "id": [f"r{i}" for i in range(N)],
            "noise": X[:, 2],
        }
    )
    scores = fs.score(frame, y, name)
    assert_array_equal(np.isnan(scores.values), [False, True, True, True, False])
    assert scores.notes[1:4] == ["constant", "all missing", "an identifier: every value differs"]
    assert set(scores.top()) == {"signal", "noise"}
    low, high = RANGES.get(name, (-np.inf, np.inf))
    assert low <= np.nanmin(scores.values) <= np.nanmax(scores.values) <= high


@pytest.mark.parametrize("name", SUPERVISED)
def test_a_copy_of_the_target_ranks_first(name):
    X, y = sample(name)
    assert fs.score(np.column_stack([X, y - y.min()]), y, name).top(1) == ["x5"]


# ReliefF cannot see a lone binary column, on which all near neighbours agree, and lightgbm_gain is
# LightGBM's own figure, bias included.
@pytest.mark.parametrize(
    "name", [name for name in SUPERVISED if name not in ("relieff", "lightgbm_gain")]
)
def test_many_levels_do_not_outrank_a_binary_signal(name):
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=1200)
    frame = pd.DataFrame(
        {"signal": np.where(rng.random(1200) < 0.75, y, 1 - y), "id": rng.random(1200)}
    )
    for count in (50, 400):
        frame[f"levels {count}"] = rng.integers(count, size=1200).astype(str)
    assert fs.score(frame, y, name, categorical=["levels 50", "levels 400"]).top(1) == ["signal"]


@pytest.mark.parametrize("name", [name for name in SUPERVISED if METHODS[name].categories])
def test_category_labels_do_not_matter(name):
    X, y = sample(name)
    level = np.digitize(X[:, 0], [2.5, 4, 6])
    first, second = (
        fs.score(pd.DataFrame({"level": np.array(labels)[level], "noise": X[:, 2]}), y, name)
        for labels in (list("abcd"), list("zxwy"))
    )
    assert_array_equal(first.values, second.values)


@every_method
def test_repeats_equal_repeated_rows_or_are_refused(name):
    X, y = sample(name)
    weights = np.random.default_rng(2).integers(4, size=N)
    if not METHODS[name].weights:
        with pytest.raises(fs.InputError, match="no weighted form"):
            fs.score(X, y, name, repeats=weights)
        return
    weighted = fs.score(X, y, name, repeats=weights)
    repeated = fs.score(X.repeat(weights, axis=0), y.repeat(weights), name)
    # Scores that are tests count rows that merely recur once.
    assert_same(name, weighted, repeated, tested=METHODS[name].dependent_rows)


@pytest.mark.parametrize("name", [name for name in SUPERVISED if METHODS[name].weights])
def test_weights_decide_which_column_wins(name):
    rng = np.random.default_rng(3)
    X, first_half = rng.gamma(4, size=(600, 2)), np.arange(600) < 300
    y = (np.where(first_half, X[:, 0], X[:, 1]) > 3.7).astype(int)
    for heavy, winner in [(first_half, "x0"), (~first_half, "x1")]:
        assert fs.score(X, y, name, sample_weight=np.where(heavy, 1.0, 0.02)).top(1) == [winner]


@every_method
def test_an_unknown_option_is_named(name):
    with pytest.raises(fs.InputError, match="nonsense"):
        fs.score(*sample(name), name, nonsense=1)
