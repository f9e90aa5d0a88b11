import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from featsift.data.intake import make_dataset
from featsift.search.scores import rfe, stability

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 60))
y = 4 * X[:, 9] + 2 * X[:, 2] + rng.normal(size=200)


def test_rfe_is_scikit_learns_ranking_turned_over():
    ranking = RFE(Ridge(), n_features_to_select=1).fit(scale(X[:, :10]), y).ranking_
    np.testing.assert_allclose(rfe(make_dataset(X[:, :10], y)).values, (11 - ranking) / 10)


@pytest.mark.parametrize("target", [y, y > 0])
def test_the_stronger_signal_comes_first(target):
    data = make_dataset(X, target)
    assert np.argsort(-rfe(data).values)[:2].tolist() == [9, 2]
    assert np.argsort(-stability(data, n_resamples=10).strength)[:2].tolist() == [9, 2]
