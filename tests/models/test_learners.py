import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from featsift import InputError
from featsift.data.intake import make_dataset
from featsift.models.catalogue import make_model
from featsift.models.lightgbm import LightGBM

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 4))
number = 2 * X[:, 1] - X[:, 3] + rng.normal(size=400)
TARGETS = {
    "number": number,
    "two": np.where(number > 1.5, "fraud", "ok"),
    "three": np.array(["low", "mid", "high"])[np.digitize(number, [-1, 1])],
}
TRAIN, TEST, SOME = np.arange(300), np.arange(300, 400), np.array([1, 3])


def held_out(model, data, columns=SOME):
    learner = pickle.loads(pickle.dumps(make_model(model, data)))(data.take(TRAIN))
    fitted = learner.fit(columns)
    return fitted, fitted.predict(learner.encode(data.take(TEST)))


@pytest.mark.parametrize("kind", ["two", "three"])
def test_an_estimators_answers_follow_the_tasks_classes(kind):
    y = TARGETS[kind]
    data = make_dataset(X, y)
    peer = LogisticRegression().fit(X[TRAIN][:, SOME], y[TRAIN])
    order = [list(peer.classes_).index(label) for label in data.target.classes]
    fitted, predicted = held_out(LogisticRegression(), data)
    shares = peer.predict_proba(X[TEST][:, SOME])[:, order]
    np.testing.assert_allclose(predicted.values, shares[:, -data.target.outputs :])
    np.testing.assert_array_equal(predicted.labels, peer.predict(X[TEST][:, SOME]))
    np.testing.assert_allclose(data.target.predictions(predicted.margins), predicted.values)
    sizes = np.linalg.norm(peer.coef_, axis=0) * X[TRAIN][:, SOME].std(axis=0)
    np.testing.assert_allclose(fitted.importances(), sizes)


def test_labels_come_from_the_estimators_own_threshold():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.1)
    _, predicted = held_out(model, make_dataset(X, 1 * (number > 1.5)))
    np.testing.assert_array_equal(predicted.labels, predicted.values[:, 0] >= 0.1)


def test_margins_stand_in_for_probabilities():
    data = make_dataset(X, TARGETS["two"])
    _, predicted = held_out(LinearSVC(), data)
    np.testing.assert_allclose(predicted.values, 1 / (1 + np.exp(-predicted.margins)))


def test_an_estimator_that_cannot_tell_has_no_importances():
    fitted, _ = held_out(KNeighborsClassifier(), make_dataset(X, TARGETS["two"]))
    assert fitted.importances() is None


@pytest.mark.parametrize("kind", TARGETS)
def test_lightgbm_learns_the_same_from_the_tasks_gradients(kind):
    town = np.where(X[:, 3] > 0, "u", "v")
    table = pl.DataFrame(X[:, :3]).with_columns(town=town)
    data = make_dataset(table, TARGETS[kind], sample_weight=1 + np.arange(400) % 3)
    fitted, predicted = held_out("lightgbm", data)
    assert data.target.take(TEST).score(predicted.values, np.ones(100)).value > 0.65
    assert fitted.importances()[0] > fitted.importances()[1] > 0
    learners = [LightGBM(data, settings) for settings in ({}, {"objective": "none"})]
    native, custom = (each.fit(SOME).predict(each.encode(data)).values for each in learners)
    # With several classes, LightGBM takes shorter steps on its own gradients.
    assert np.abs(custom - native).mean() < (0.1 if kind == "three" else 0.02) * native.std()


def test_lightgbm_does_not_overfit_a_weak_signal():
    data = make_dataset(X, X[:, 1] + 3 * np.random.default_rng(1).normal(size=400))
    _, predicted = held_out("lightgbm", data, np.array([1]))
    assert data.target.take(TEST).score(predicted.values, np.ones(100)).value > 0


def test_lightgbm_predicts_the_baseline_from_a_constant():
    _, predicted = held_out("lightgbm", make_dataset(0 * X, number))
    np.testing.assert_allclose(predicted.values, number[TRAIN].mean())


@pytest.mark.parametrize(
    "model, message",
    [("lightgmb", "did you mean 'lightgbm'"), (Ridge, "or an estimator"), (Ridge(), "not suit")],
)
def test_a_model_that_cannot_serve_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        make_model(model, make_dataset(X, TARGETS["two"]))
