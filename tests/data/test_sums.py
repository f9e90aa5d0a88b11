import numpy as np
import pytest
import scipy.sparse

from featsift import parallel
from featsift.data import sums
from featsift.data.intake import make_dataset


@pytest.mark.parametrize("layout", [scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_a_sparse_tables_sums_over_many_tasks_are_the_plain_ones(monkeypatch, layout):
    monkeypatch.setattr(sums, "TILE_CELLS", 100)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 21)) * (rng.random((2000, 21)) < 0.2)
    X[100:900], X[:, 4], X[:, 3] = 0, 0, 1e6 + rng.normal(size=2000)
    y, weights = rng.integers(0, 3, 2000), rng.integers(1, 5, 2000)
    data, found = make_dataset(layout(X), y, repeats=weights), []
    for workers in (1, 3):
        with parallel.session(workers):
            found.append(sums.column_sums(data, by_class=True))
    np.testing.assert_array_equal(found[0].raw, found[1].raw)
    centred = X - np.average(X, axis=0, weights=weights)
    np.testing.assert_allclose(found[0].xx, weights @ centred**2)
    classes = np.equal.outer(range(3), data.target.response) * weights
    np.testing.assert_allclose(found[0].by_class()[0], classes @ centred, atol=1e-4)
