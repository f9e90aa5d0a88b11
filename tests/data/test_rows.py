import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import featsift as fs

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"id": rng.permutation(2000), "a": rng.normal(size=2000)})
TABLE = TABLE.assign(b=rng.normal(size=2000), y=2 * TABLE.a)


def shuffled_query(runs):
    def shuffle(frame):
        runs.append(len(frame))
        return frame[np.random.default_rng(len(runs)).permutation(len(frame))]

    unique = pl.from_pandas(TABLE).lazy().unique("id")
    return unique.map_batches(shuffle, projection_pushdown=False).drop("id")


@pytest.mark.parametrize("memory_limit", [None, "70KB"])
def test_a_query_is_run_once(memory_limit):
    runs = []
    scores = fs.score(shuffled_query(runs), "y", "pearson", memory_limit=memory_limit)
    assert scores.values[0] == pytest.approx(1) and len(runs) == 1


def test_values_are_paired_with_a_query_only_if_its_order_is_fixed():
    query = shuffled_query([])
    for y in (query.collect()["y"], query.select("y")):
        with pytest.raises(fs.InputError, match="another order each time"):
            fs.score(query.drop("y"), y, "pearson")
    fixed = query.sort("b")
    assert fs.score(fixed.drop("y"), fixed.select("y"), "pearson").values[0] == pytest.approx(1)


def test_dask_columns_are_computed_with_their_table():
    left, right = (dd.from_pandas(TABLE[["id", *names]], 8) for names in ("ab", "y"))
    joined = left.merge(right, on="id")
    X, y = joined[["a", "b"]], joined["y"]
    found = fs.score(X, y, "pearson", sample_weight=abs(joined["b"]))
    assert found.values[0] == pytest.approx(1)
    model = Ridge().fit(TABLE[["a", "b"]], TABLE.y)
    assert fs.permutation_importance(model, X, y).values[0] == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("role", ["y", "groups", "time", "sample_weight", "repeats", "exposure"])
@pytest.mark.parametrize("convert", [lambda t: t, lambda t: dd.from_pandas(t, 2)])
def test_the_same_index_in_another_order_is_refused(role, convert):
    given = {"y": TABLE.id, role: TABLE.id.sort_values()}
    with pytest.raises(fs.InputError, match=f"X and {role} have the same index labels"):
        fs.score(convert(TABLE[["a"]]), method="pearson", **given)


def test_indexes_are_compared_without_a_table_that_has_one():
    with pytest.raises(fs.InputError, match="y and groups"):
        fs.score(TABLE[["a"]].to_numpy(), TABLE.y, "pearson", groups=TABLE.id.sort_values())


def test_other_labels_are_paired_by_position():
    y = TABLE.y.set_axis(TABLE.index + 1)
    assert fs.score(TABLE[["a"]], y, "pearson").values[0] == pytest.approx(1)


def test_a_query_that_shuffles_its_rows_is_paired_with_no_other_values():
    query = pl.from_pandas(TABLE).lazy().select(pl.all().gather(pl.int_range(pl.len()).shuffle()))
    with pytest.raises(fs.InputError, match="another order each time"):
        fs.score(query.select("a"), query.collect()["y"], "pearson")


def test_a_fitted_selector_scores_rows_with_their_own_target():
    X, y, runs = TABLE[["a", "b"]], TABLE.y, []
    selector = fs.RFE(Ridge(alpha=0), n_features_to_select=1).fit(X, y)
    assert selector.score(shuffled_query(runs), "y") == pytest.approx(1) and len(runs) == 1
    for gaps in y.mask(X.b > 1), np.ma.masked_equal(y.mask(X.b > 1, 1e9), 1e9):
        assert selector.score(X, gaps) == pytest.approx(1)
    with pytest.raises(fs.InputError, match="different orders"):
        selector.score(X, y, sample_weight=X.b.abs()[::-1])
