import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

import featsift as fs

N = 200


@pytest.fixture
def study():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(N, 3)), columns=["age", "dose", "gappy"])
    X["dose"] += X.age
    X["gappy"] = X.gappy.mask(rng.random(N) < 0.3)
    X["arm"] = rng.choice(list("abc"), N)
    time = (5 * rng.exponential(np.exp(-0.6 * X.age - 0.5 * (X.arm == "a")))).round()
    return X, np.asarray(time), rng.random(N) < 0.7


def statsmodels_test(column, time, event, fixed=None):
    rows = column.notna().to_numpy()
    terms = pd.get_dummies(column[rows].to_frame(), drop_first=True).to_numpy(float)
    at, freedom = np.zeros(terms.shape[1]), terms.shape[1]
    if fixed is not None:
        fixed = fixed[rows].to_numpy()
        at = np.append(at, PHReg(time[rows], fixed, event[rows]).fit().params)
        terms = np.hstack([terms, fixed])
    model = PHReg(time[rows], terms, event[rows], ties="breslow")
    chi2 = model.score(at) @ np.linalg.solve(-model.hessian(at), model.score(at))
    return chi2, stats.chi2.sf(chi2, freedom)


@pytest.mark.parametrize("adjust", [None, ["age"]])
def test_cox_equals_statsmodels_score_test(study, adjust):
    X, time, event = study
    scores = fs.score(X, time, "cox", event=event, adjust=adjust)
    for name, value, p in zip(scores.names, scores.values, scores.pvalues, strict=True):
        expected = statsmodels_test(X[name], time, event, adjust and X[adjust])
        assert value == pytest.approx(expected[0], rel=1e-6)
        assert p == pytest.approx(expected[1], rel=1e-6) or (adjust and p > expected[1])


def test_repeats_count_rows_and_units_change_nothing(study):
    X, time, event = study
    repeats = 1 + np.arange(N) % 3
    rows = np.repeat(np.arange(N), repeats)
    expected = [statsmodels_test(X[name][rows], time[rows], event[rows])[1] for name in X]
    X = X.assign(age=X.age * 1e200, dose=X.dose + 1e7, gappy=X.gappy * 1e-200)
    scores = fs.score(X, time, "cox", event=event, repeats=repeats)
    assert scores.pvalues == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("role", ["groups", "sample_weight", "adjust", "levels", "skew"])
def test_p_values_keep_their_level(role):
    rng = np.random.default_rng(0)
    who = np.arange(400) // (5 if role == "groups" else 1)
    X, cause = rng.normal(size=(400, 1000))[who], rng.normal(size=400)[who]
    time, event = rng.exponential(np.exp(cause)), rng.random(400) < 0.6
    options = {"groups": {"groups": who}, "sample_weight": {role: rng.lognormal(size=400)}}
    if role == "adjust":
        X, options[role] = np.column_stack([cause, X + cause[:, None]]), {role: [0]}
    X += 0.01 * rng.normal(size=X.shape)
    if role == "levels":
        X, options[role] = (10 * X).round(), {"categorical": list(range(1000))}
    if role == "skew":
        X, event, options[role] = np.exp(2 * X), rng.random(400) < 0.05, {}
    p = fs.score(X, time, "cox", event=event, **options[role]).pvalues
    assert 0.01 < np.mean(p < 0.05) < 0.08 and np.mean(p < 0.001) <= 0.004


def test_what_adjusting_explains_has_no_score(study):
    X, time, event = study
    scores = fs.score(X.assign(months=12 * X.age, one=1), time, "cox", event=event, adjust="age")
    assert np.isnan(scores.values[-2:]).all() and scores.notes[-1] == "constant"
    with pytest.raises(fs.InputError, match="survival"):
        fs.score(X, time, "cox")


def test_trend_is_tested_at_the_best_model_of_a_strong_covariate():
    rng = np.random.default_rng(0)
    stage, x = rng.integers(0, 4, 600), rng.normal(size=600)
    time, event = rng.exponential(np.exp(-4 * stage - 0.3 * x)), rng.random(600) < 0.7
    marks = np.eye(4)[stage]
    risks = np.exp(marks[:, 1:] @ PHReg(time, marks[:, 1:], event).fit().params)
    at_risk = time[:, None] >= time
    martingale = event - risks * (at_risk @ (event / (risks @ at_risk)))
    ranks = stats.rankdata(x)
    ranks -= marks @ np.linalg.lstsq(marks, ranks)[0]
    X = pd.DataFrame({"x": x, "stage": stage.astype(str)})
    found = fs.score(X, time, "trend", event=event, adjust="stage", categorical=["stage"]).values
    assert found == pytest.approx(np.corrcoef(ranks, martingale)[0, 1] * np.sqrt(599), rel=1e-4)


@pytest.mark.parametrize("adjust", [["age"], ["age", "weight"]])
@pytest.mark.parametrize("outlier", [1e7, -1e7, 1e9, -1e9])
def test_an_outlier_that_fits_the_model_counts_as_no_row(study, adjust, outlier):
    X, time, event = study
    X = X.assign(weight=np.random.default_rng(1).normal(size=N))
    expected = [statsmodels_test(X[name], time + 1, event, X[adjust])[0] for name in X.columns[1:4]]
    # The oldest is the first to die, or the youngest outlives all, as any positive slope foretells.
    X = pd.concat([X, X[:1].assign(age=outlier, gappy=0.0)], ignore_index=True)
    time, event = np.append(time + 1, 0 if outlier > 0 else 1e3), np.append(event, outlier > 0)
    found = fs.score(X, time, "cox", event=event, adjust=adjust).values
    assert found[:3] == pytest.approx(expected, rel=1e-5)
