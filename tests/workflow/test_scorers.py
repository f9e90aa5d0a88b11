import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, recall_score
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import featsift as fs
from tests.workflow.planted import planted

TABLE, FOLDS = planted(300), KFold(3)
X = TABLE[list("abc")]
FRAUD = np.where(TABLE.y > 2, "fraud", "ok")
GRADE = np.array(["low", "mid", "high"])[np.digitize(TABLE.y, [-1, 1])]


def assert_scores_as_scikit_learn(y, model, scoring, theirs=None, **keywords):
    estimate = fs.select(X, y, model=model, scoring=scoring, cv=FOLDS, **keywords).estimate
    expected = cross_val_score(model, X, y, scoring=theirs or scoring, cv=FOLDS).mean()
    assert estimate.all_features == pytest.approx(expected)
    assert estimate.interval[0] < estimate.selected < estimate.interval[1]


@pytest.mark.parametrize(
    "scoring", ["r2", "neg_root_mean_squared_error", "neg_median_absolute_error", "neg_max_error"]
)
def test_numbers(scoring):
    assert_scores_as_scikit_learn(TABLE.y, LinearRegression(), scoring)


@pytest.mark.parametrize(
    "scoring", ["roc_auc", "balanced_accuracy", "neg_log_loss", "matthews_corrcoef", "f1_macro"]
)
def test_two_classes(scoring):
    assert_scores_as_scikit_learn(FRAUD, GaussianNB(), scoring)


@pytest.mark.parametrize("scoring", ["roc_auc_ovr", "roc_auc_ovo", "neg_log_loss", "f1_weighted"])
def test_many_classes(scoring):
    assert_scores_as_scikit_learn(GRADE, GaussianNB(), scoring)


@pytest.mark.parametrize("scoring", ["f1", "precision", "average_precision", "neg_brier_score"])
@pytest.mark.parametrize(("positive", "meant"), [(None, "fraud"), ("ok", "ok")])
def test_the_positive_class_is_the_rarer_or_the_one_named(scoring, positive, meant):
    theirs = get_scorer(scoring)
    theirs._kwargs = {"pos_label": meant}
    assert_scores_as_scikit_learn(FRAUD, GaussianNB(), scoring, theirs, positive=positive)


def test_one_is_positive_though_commoner():
    assert_scores_as_scikit_learn((FRAUD == "ok") * 1, GaussianNB(), "f1")


@pytest.mark.parametrize(
    "scorer",
    [
        make_scorer(fbeta_score, beta=2, pos_label="ok"),
        make_scorer(recall_score, pos_label="fraud"),
    ],
)
def test_a_scorer_sees_the_callers_labels(scorer):
    assert_scores_as_scikit_learn(FRAUD, GaussianNB(), scorer)


def test_a_scorer_sees_the_estimators_own_answers():
    cautious = FixedThresholdClassifier(GaussianNB(), threshold=0.1, pos_label="fraud")
    assert_scores_as_scikit_learn(FRAUD, cautious, "balanced_accuracy")
    assert_scores_as_scikit_learn(FRAUD, SVC(), "roc_auc")
