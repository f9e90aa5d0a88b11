"""What every kind of target promises, and each kind against a peer or a naive twin."""

import numpy as np
import pytest
from sklearn.metrics import d2_tweedie_score, r2_score, roc_auc_score
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from featsift.tasks import Response, make_task

N = 120
KINDS = ["two", "three", "number", "poisson", "tweedie", "survival", "several"]


def drawn(kind, scale=1.0):
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=N), Response("years", rng.uniform(0.2, 2, N) / scale)
    counts = rng.poisson(np.exp(x))
    gappy = np.where(rng.random((2, N)) < 0.3, np.nan, [x * scale, x > 0.5])
    targets, more = {
        "two": ([x > 0], {}),
        "three": ([np.digitize(x, [-0.5, 0.5])], {}),
        "number": ([x * scale], {}),
        "poisson": ([counts], {"exposure": years}),
        "tweedie": ([counts * rng.gamma(2, size=N) * scale], {"exposure": years}),
        "survival": ([counts * scale], {"event": Response("died", rng.random(N) < 0.7)}),
        "several": ([*gappy, x**2], {}),
    }[kind]
    task = make_task([Response(f"y{k}", y) for k, y in enumerate(targets)], **more)
    raw = (0.5 * rng.normal(size=(N, task.outputs))).round(1)
    return task, raw, rng.uniform(0.5, 2, N)


@pytest.mark.parametrize("kind", KINDS)
def test_residuals_point_down_the_loss(kind):
    task, raw, _ = drawn(kind)
    residual = task.gradients(raw, np.ones(N))[0]
    for k in range(task.outputs):
        step = np.zeros((N, *raw.shape))
        step[np.arange(N), np.arange(N), k] = 1e-5
        total = lambda at: task.losses(task.predictions(at)).sum()  # noqa: E731
        slope = np.array([total(raw - one) - total(raw + one) for one in step])
        ratio = slope @ residual[:, k] / (slope @ slope)
        assert ratio > 0 and slope * ratio == pytest.approx(residual[:, k], abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_the_baseline_leaves_nothing_to_gain_and_curvature_is_moderate(kind):
    task, _, weights = drawn(kind)
    residual, curvature = task.null_gradients(weights)
    assert residual.sum(axis=0) == pytest.approx(0, abs=1e-4)
    assert (curvature >= 0).all() and (curvature.sum(axis=0) < 1.1 * weights.sum()).all()


@pytest.mark.parametrize("kind", KINDS)
def test_influence_is_the_scores_slope_in_a_rows_weight(kind):
    task, raw, weights = drawn(kind)
    predictions = task.predictions(raw)
    value, influence = task.score(predictions, weights)
    moved = [task.score(predictions, weights * (1 + 1e-6 * row)).value for row in np.eye(N)]
    assert (np.array(moved) - value) / 1e-6 == pytest.approx(influence, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS[2:])
@pytest.mark.parametrize("scale", [1e-120, 1e120])
def test_units_change_nothing(kind, scale):
    (plain, raw, weights), (scaled, *_) = drawn(kind), drawn(kind, scale)
    if kind == "tweedie" and scale > 1:
        scaled = type(scaled)(**{**vars(scaled), "power": 1.5})  # every huge float is whole
    for ours, theirs in zip(*(t.gradients(raw, weights) for t in (plain, scaled)), strict=True):
        assert ours == pytest.approx(theirs)
    scores = [task.score(task.predictions(raw), weights).value for task in (plain, scaled)]
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("kind", KINDS)
def test_a_single_row_has_a_loss_but_no_score(kind):
    task, raw, weights = drawn(kind)
    for row in range(12):
        one, predictions = task.take(np.array([row])), task.predictions(raw[[row]])
        assert np.isfinite(one.losses(predictions)).all()
        assert np.isnan(one.score(predictions, weights[[row]]).value)


@pytest.mark.parametrize("kind, power", [("poisson", 1), ("tweedie", 1.5)])
def test_d2_equals_scikit_learns_on_rates_weighted_by_exposure(kind, power):
    task, raw, weights = drawn(kind)
    rates = task.predictions(raw)
    expected = d2_tweedie_score(
        task.labels, rates[:, 0], sample_weight=weights * task.exposure, power=power
    )
    assert task.score(rates, weights).value == pytest.approx(expected)


def test_the_c_index_equals_a_count_of_all_pairs():
    task, risk, weights = drawn("survival")
    time, event = task.values, task.events
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = np.outer(weights * event, weights) * outlasts
    expected = (pairs * (1 + np.sign(risk - risk.T)) / 2).sum() / pairs.sum()
    assert task.score(risk, weights).value == pytest.approx(expected)


def test_cox_residuals_give_statsmodels_gradient():
    task, raw, _ = drawn("survival")
    model = PHReg(task.values, raw, task.events, ties="breslow")
    assert raw.T @ task.gradients(0.7 * raw, np.ones(N))[0] == pytest.approx(
        model.score(np.array([0.7]))[None]
    )


def test_the_survival_summary_equals_statsmodels_kaplan_meier():
    task, _, weights = drawn("survival")
    rows = np.arange(0, N, 2)
    curve = SurvfuncRight(task.values[rows], task.events[rows], freq_weights=weights[rows])
    expected = np.append(1, curve.surv_prob)[np.searchsorted(curve.surv_times, task.times, "right")]
    assert task.summary(rows, weights) == pytest.approx(expected, abs=1e-4)


def test_each_of_several_targets_is_scored_on_its_own_rows():
    task, raw, weights = drawn("several")
    rows = np.arange(N)[::-2]
    part, predictions, weights = task.take(rows), task.predictions(raw)[rows], weights[rows]
    expected = {}
    for k, metric in enumerate([r2_score, roc_auc_score, r2_score]):
        y = task.labels[rows, k]
        known = ~np.isnan(y)
        expected[f"y{k}"] = metric(y[known], predictions[known, k], sample_weight=weights[known])
    assert part.by_target(predictions, weights) == pytest.approx(expected)
    assert part.score(predictions, weights).value == pytest.approx(np.mean([*expected.values()]))


@pytest.mark.parametrize("wild", [[], [1e4], [-1e9, 1e5, 1e5]])
def test_wild_numbers_are_pulled_in_for_training_but_not_for_scoring(wild):
    y = np.append(np.random.default_rng(0).lognormal(0, 0.7, 600), wild)
    task = make_task([Response("y", y)])
    squares = np.square(task.tamed - np.median(y))
    assert (task.tamed[:600] == y[:600]).all()
    assert not wild or squares.max() / squares.sum() == pytest.approx(0.2)
    guess = task.predictions(task.facts.T / 2)
    assert task.score(guess, np.ones(len(y))).value == pytest.approx(r2_score(y, guess[:, 0]))
