import numpy as np
import pytest
from sklearn.linear_model import Ridge

from featsift.models.linear.gram import Rows
from featsift.models.linear.inverse import Dual


@pytest.mark.parametrize("alpha", [1e-3, 10.0])
def test_a_wide_ridge_stays_exact_as_columns_leave_one_at_a_time(alpha):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(15, 200)) + rng.normal(size=(15, 1))) * 10 ** rng.uniform(-1, 1, 200)
    X[:, 100] *= 100  # its leverage is too high for an update
    Y, weights = rng.normal(size=(15, 2)), rng.uniform(0.1, 3, 15)
    gram = Rows.of([X], Y, weights)
    state = Dual(gram.framed(gram.mean, gram.factor), alpha / weights.sum())
    for gone in range(1, 181):
        state.drop(np.array([gone - 1]))
        if gone % 20 == 0:
            expected = Ridge(alpha, solver="svd").fit(X[:, gone:], Y, weights).coef_
            np.testing.assert_allclose(state.solution[:, gone:], expected, atol=1e-7)
            assert not state.solution[:, :gone].any()
