import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featsift.data.intake import make_dataset
from featsift.scores.association import Associations


def matrix(frame, **options):
    return Associations(make_dataset(frame), **options).between(np.arange(frame.shape[1]))


def test_numbers_match_pandas_on_the_rows_that_both_have():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 4)) @ rng.normal(size=(4, 4)) + 1e3)
    np.testing.assert_allclose(matrix(frame, ranked=True), frame.corr("spearman").abs(), atol=1e-12)
    frame = frame.mask(rng.random(frame.shape) < 0.3)
    np.testing.assert_allclose(matrix(frame), frame.corr().abs(), atol=1e-9)


def test_categories_match_the_adjusted_ratio_and_the_corrected_v():
    rng = np.random.default_rng(1)
    first = rng.integers(3, size=300)
    second, x = (first + (rng.random(300) < 0.3)) % 3, first + rng.normal(size=300)
    found = matrix(
        pd.DataFrame(
            {"a": np.array(list("abc"))[first], "b": np.array(list("uvw"))[second], "x": x}
        )
    )
    f = stats.f_oneway(*(x[first == k] for k in range(3))).statistic
    assert found[0, 2] == found[2, 0] == pytest.approx(np.sqrt(2 * (f - 1) / (2 * f + 297)))
    phi2 = stats.chi2_contingency(pd.crosstab(first, second)).statistic / 300
    assert found[0, 1] == pytest.approx(np.sqrt((phi2 - 4 / 299) / (2 - 4 / 299)))
