import json

import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

import featsift as fs
from tests.workflow.planted import KINDS, as_kind, noise, planted, severities

LISTS = {"current": ["b"], "proposed": ["a", "b"]}


def test_scores_and_differences_are_scikit_learns_on_the_same_folds():
    table, model, folds = planted(), KNeighborsRegressor(), KFold(4, shuffle=True, random_state=0)
    found = fs.compare(table, "y", LISTS, model=model, cv=folds).table
    old, new = (cross_val_score(model, table[own], table.y, cv=folds) for own in LISTS.values())
    assert found.columns == ["name", "score", "difference", "difference_low", "difference_high"]
    assert found["score"].to_list() == pytest.approx([old.mean(), new.mean()])
    assert found["difference"].to_list() == pytest.approx([0, (new - old).mean()])


def test_pairing_shows_a_gain_that_is_smaller_than_the_scores_own_error():
    X, rng = noise(3000)
    y = X.a + 0.2 * X.b + rng.normal(size=3000)
    old, new = fs.compare(X, y, {"old": ["a"], "new": ["a", "b"]}, model="linear").entries
    assert new.interval[0] < old.interval[1] and new.difference_low > 0


def test_lists_that_are_equally_good_are_seldom_told_apart():
    apart = 0
    for seed in range(40):
        X, rng = noise(300, "ab", seed)
        y = X.a + X.b + rng.normal(size=300)
        entry = fs.compare(X, y, {"a": "a", "b": "b"}, n_jobs=1).entries[1]
        apart += not entry.difference_low <= 0 <= entry.difference_high
    assert apart <= 4


def test_a_list_may_be_empty_or_a_selection_and_covariates_are_in_each():
    table = planted()
    chosen = fs.select(table, "y", adjust="a")
    none, same = fs.compare(table, "y", {"none": [], "chosen": chosen}, adjust="a").entries
    assert same.columns == chosen.kept and same.difference_low > 0.1
    assert none.score == pytest.approx(chosen.estimate.no_features, abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_target(kind):
    table, arguments = as_kind(planted(), kind)
    result = fs.compare(table, lists=LISTS, **arguments)
    assert "'proposed' is better than 'current'" in result.verdict
    assert json.loads(result.to_json())["entries"][1]["columns"] == ["a", "b"]


@pytest.mark.parametrize(
    ("proposed", "groups"), [(["a", "b"], "user_id"), (["a", "b"], None), (["b", "user_id"], None)]
)
def test_what_only_marks_a_group_is_no_gain(proposed, groups):
    users, rng = noise(60, "aby")
    table = users.assign(user_id=np.arange(60)).loc[rng.permutation(900) % 60]
    table = table.assign(y=table.y + 0.3 * rng.normal(size=900))
    lists = {"none": [], "proposed": proposed}
    result = fs.compare(table, "y", lists, groups=groups)
    assert result.entries[1].difference_low < 0 and "groups kept whole" in result.run.split
    assert ("repeated_key" in severities(result)) == (groups is None)
    assert fs.compare(table, "y", lists, groups=False).entries[1].difference > 0.5


@pytest.mark.parametrize("time", [None, np.arange(600)], ids=["inferred", "given"])
def test_unrelated_series_are_no_gain(time):
    walks = noise(600, "abcy")[0].cumsum()
    result = fs.compare(walks, "y", {"none": [], "all": list("abc")}, time=time)
    assert result.entries[1].score < 0.3 and "forward" in result.run.split


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"old": ["a"], "new": ["aa"]}, "list 'new': column 'aa' not found; did you mean 'a'"),
        ({"old": ["a"], "new": ["y"]}, "'y', which is the target"),
        ({"old": ["a"], "new": None}, "list 'new' is None"),
        ({"old": [], "new": []}, "every list is empty"),
        ({"old": ["a"]}, "two or more"),
        ([["a"], ["b"]], "two or more"),
    ],
)
def test_bad_lists_name_their_cause(lists, message):
    with pytest.raises(fs.InputError, match=message):
        fs.compare(planted(), "y", lists)
