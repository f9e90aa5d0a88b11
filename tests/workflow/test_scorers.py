import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, recall_score
from sklearn.model_selection import FixedThresholdClassifier, KFold, LeaveOneOut, cross_val_score
from sklearn.multioutput import MultiOutputClassifier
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


def test_several_targets_with_gaps_are_scored_each_where_it_is_known():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, :2] + rng.normal(size=(200, 2))
    y[::3, 0] = np.nan
    keywords = {"model": LinearRegression(), "cv": KFold(4), "scoring": "neg_mean_absolute_error"}
    found = fs.compare(X, y, {"both": [0, 1], "none": []}, **keywords).entries[0].score
    errors = []
    for train, test in KFold(4).split(X):
        for own in y.T:
            fitted, scored = (rows[~np.isnan(own[rows])] for rows in (train, test))
            model = LinearRegression().fit(X[fitted, :2], own[fitted])
            errors.append(np.abs(model.predict(X[scored, :2]) - own[scored]).mean())
    assert found == pytest.approx(-np.mean(errors))


def test_scores_in_tiny_units_keep_their_digits_in_every_sentence():
    X = np.random.default_rng(0).normal(size=(400, 3))
    y, scoring = (X[:, 0] + X[:, 1]) * 1e-6, "neg_mean_absolute_error"
    result = fs.select(X, y, k=1, scoring=scoring)
    assert f"{result.estimate.selected:.2e}" in result.verdict
    assert all(f"{column.worth:.2e}" in column.reason for column in result.columns[:2])
    assert any(f"{result.estimate.loss:.2e}" in each.message for each in result.findings)
    comparison = fs.compare(X, y, {"one": [0], "two": [0, 1]}, scoring=scoring)
    assert f"{comparison.entries[1].difference:.2e}" in comparison.verdict


def test_leaving_one_out_finds_a_signal_and_none_in_noise():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(60, 4)), rng.normal(size=60)
    keywords = {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error", "model": "linear"}
    assert fs.select(X, 2 * X[:, 2] + noise, **keywords).kept == ["x2"]
    assert fs.select(X, noise, **keywords).kept == []


LABELS = (TABLE[list("abc")].to_numpy() + TABLE[["y"]].to_numpy() > [0, 1, 2]).astype(float)


def labels_score(y, scoring):
    keywords = {"model": GaussianNB(), "cv": FOLDS, "scoring": scoring}
    return fs.compare(X, y, {"all": list("abc"), "none": []}, **keywords).entries[0].score


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "scoring", ["roc_auc", "average_precision", "f1_macro", "f1_micro", "f1_samples", "accuracy"]
)
@pytest.mark.filterwarnings("ignore:F-score is ill-defined")
def test_several_labels(scoring, count):
    y, model = LABELS[:, :count], MultiOutputClassifier(GaussianNB())
    expected = cross_val_score(model, X, y, scoring=scoring, cv=FOLDS).mean()
    assert labels_score(y, scoring) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scoring", "of_one", "gaps"),
    [
        ("neg_log_loss", "neg_log_loss", 0),
        ("balanced_accuracy", "balanced_accuracy", 0),
        ("f1", "f1", 0),
        ("f1_macro", "f1", 40),
        ("roc_auc", "roc_auc", 40),
    ],
)
def test_labels_are_scored_each_alone_for_gaps_or_a_scorer_of_one(scoring, of_one, gaps):
    y, each = LABELS.copy(), []
    y[:gaps, 0] = np.nan
    for own in y.T:
        folds = [[rows[~np.isnan(own[rows])] for rows in fold] for fold in FOLDS.split(X)]
        each.append(cross_val_score(GaussianNB(), X, np.nan_to_num(own), scoring=of_one, cv=folds))
    assert labels_score(y, scoring) == pytest.approx(np.mean(each))


@pytest.mark.parametrize("scoring", ["roc_auc", "f1_macro"])
def test_a_wrapper_scores_several_labels_alike(scoring):
    chosen = fs.RFECV(LogisticRegression(), scoring=scoring, cv=FOLDS, standardize=False)
    model = MultiOutputClassifier(LogisticRegression())
    expected = cross_val_score(model, X, LABELS, scoring=scoring, cv=FOLDS).mean()
    assert chosen.fit(X, LABELS).cv_results_["mean_test_score"][-1] == pytest.approx(expected)


def test_a_scorer_of_classes_refuses_a_number_among_the_labels():
    with pytest.raises(fs.InputError, match="does not suit"):
        fs.select(X, np.column_stack([LABELS, TABLE.y]), scoring="roc_auc")
