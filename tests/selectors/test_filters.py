import numpy as np
import pytest
from sklearn import feature_selection
from sklearn.datasets import load_iris

import featsift as fs
from tests.selectors.checks import assert_passes_estimator_checks

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 40))
Y = X[:, :12] @ np.linspace(1, 0.3, 12) + RNG.normal(size=150)


@pytest.mark.parametrize(
    "selector",
    [fs.ScoreSelector("chi2", k=2), fs.ConsensusSelector(["anova", "chi2"], k=2)],
    ids=repr,
)
def test_estimator_checks(selector):
    relative = "weights are relative, so chi2 sees fewer rows than if they were repeated"
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    assert_passes_estimator_checks(selector, dict.fromkeys(checks, relative))


@pytest.mark.parametrize(
    ("rule", "peer"),
    [
        ({"k": 7}, feature_selection.SelectKBest(k=7)),
        ({"percentile": 25}, feature_selection.SelectPercentile(percentile=25)),
        ({"fdr": 0.2}, feature_selection.SelectFdr(alpha=0.2)),
        ({"fwer": 0.05}, feature_selection.SelectFwe(alpha=0.05)),
    ],
)
def test_cut_offs_match_scikit_learn(rule, peer):
    expected = peer.set_params(score_func=feature_selection.f_regression).fit(X, Y).get_support()
    assert expected.any()
    assert (
        fs.ScoreSelector("pearson", **rule).fit(X, -Y).get_support().tolist() == expected.tolist()
    )


def test_the_classic_variance_threshold():
    table = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 1, 1], [0, 1, 0], [0, 1, 1]])
    selector = fs.ScoreSelector("variance", threshold=0.8 * 0.2).fit(table)
    assert selector.scores_.round(3).tolist() == [0.139, 0.222, 0.25]
    assert selector.transform(table).tolist() == table[:, 1:].tolist()


def test_the_classic_chi2_on_iris_keeps_the_petals():
    table, y = load_iris(return_X_y=True)
    assert (
        fs.ScoreSelector("chi2_counts", k=2).fit_transform(table, y).tolist()
        == table[:, 2:].tolist()
    )


def test_a_constant_column_is_never_selected():
    table = np.column_stack([np.full(40, 7.0), np.arange(40) % 3])
    assert fs.ScoreSelector(k="all").fit(table, np.arange(40) % 2).get_support().tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("selector", "keywords", "message"),
    [
        (fs.ScoreSelector(k=1, fdr=0.1), {}, "one cut-off"),
        (fs.ScoreSelector("mic", fdr=0.1), {}, "no p-values"),
        (fs.ScoreSelector("pearson", fwer=0.1), {"groups": np.arange(150) // 50}, "too few groups"),
        (fs.ScoreSelector("pearsen"), {}, "did you mean 'pearson'"),
        (fs.ConsensusSelector(["pearson"], weights=[1, 2]), {}, "weights"),
    ],
)
def test_a_cut_off_that_cannot_apply_is_refused(selector, keywords, message):
    with pytest.raises(fs.InputError, match=message):
        selector.fit(X, Y, **keywords)


def test_copied_rows_are_no_extra_evidence():
    picks = 0
    for rng in map(np.random.default_rng, range(20)):
        noise = rng.normal(size=(100, 6)).repeat(4, axis=0)
        picks += fs.ScoreSelector("spearman", fdr=0.05).fit(noise[:, 1:], noise[:, 0]).n_features_
    assert picks <= 3


def test_a_cut_off_by_size_needs_no_test():
    selector = fs.ScoreSelector("pearson", k=3).fit(X, Y, groups=np.arange(150) // 50)
    assert selector.n_features_ == 3 and selector.pvalues_ is None


def test_an_adjusted_column_is_not_kept_and_takes_its_proxy_with_it():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(300, 4))
    table[:, 1] += table[:, 0]
    y = 2 * table[:, 0] + table[:, 2] + rng.normal(size=300)
    selector = fs.ScoreSelector("pearson", fdr=0.01, adjust=[0]).fit(table, y)
    assert selector.get_support().tolist() == [False, False, True, False]
