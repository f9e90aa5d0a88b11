import numpy as np
import pytest
from scipy import stats

from featsift.scores.tails import log_chi2_tail, log_f_tail


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("count", [50, 25_000])
def test_each_tail_is_scipys_whatever_stands_beside_it(count):
    rng = np.random.default_rng(0)
    statistic, above = 10 ** rng.uniform(-3, 2.8, count), rng.choice([1.0, 1.0, 4.0], count)
    below = rng.choice([30.0, 9_999.0, 10_000.0, 1e6], count)
    f, chi2 = log_f_tail(statistic, above, below), log_chi2_tail(statistic, above)
    shown = f > -600
    expected = stats.f.logsf(statistic[shown], above[shown], below[shown])
    np.testing.assert_allclose(f[shown], expected, rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(chi2, stats.chi2.logsf(statistic, above), rtol=1e-10, atol=1e-12)
    one = above == 1
    assert f[one].tolist() == log_f_tail(statistic[one], 1.0, below[one]).tolist()
    assert chi2[one].tolist() == log_chi2_tail(statistic[one], 1.0).tolist()
