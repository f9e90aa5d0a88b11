import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.data.resampling import HELD_OUT, TRAIN, Resampler


def resampler(seed, **roles):
    rng = np.random.default_rng(seed)
    columns = {"groups": rng.integers(30, size=400), "time": rng.integers(100, size=400)}
    chosen = {role: columns[role] for role in roles}
    return make_dataset(
        rng.normal(size=(400, 2)), np.arange(400) < 20, random_state=seed, **chosen
    ).resampler, rng


@pytest.mark.parametrize("seed", range(5))
def test_folds_cover_the_rows_and_share_out_a_rare_class(seed):
    folds = resampler(seed)[0].folds()
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(400))
    assert [(test < 20).sum() for _, test in folds] == [4] * 5


@pytest.mark.parametrize("seed", range(5))
def test_no_draw_splits_a_group(seed):
    draws, rng = resampler(seed, groups=True)
    sample = draws.subsample(rng, 0.4)
    for first, second in [
        *draws.folds(),
        draws.halves(rng),
        (sample, np.setdiff1d(range(400), sample)),
    ]:
        assert (
            len(first) and len(second) and not set(draws.groups[first]) & set(draws.groups[second])
        )
    donors = draws.groups[draws.donors(rng)]
    assert len(set(zip(draws.groups, donors, strict=True))) == 30 == len(set(donors))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("roles", [{"time": True}, {"time": True, "groups": True}])
def test_no_row_is_scored_after_seeing_a_later_one(seed, roles):
    draws, rng = resampler(seed, **roles)
    bags = [
        (by_row == TRAIN, by_row == HELD_OUT)
        for by_row in draws.bags(rng, 10, 0.6, 0.4)[:, draws.units]
    ]
    for train, test in [*draws.folds(), *bags]:
        assert draws.time[train].max() < draws.time[test].min()
    for train, test in draws.folds() if "groups" in roles else ():
        assert not set(draws.groups[train]) & set(draws.groups[test])


def test_a_splitter_that_ignores_groups_or_time_is_refused():
    assert len(resampler(0, groups=True)[0].folds(GroupKFold(3))) == 3
    for role in ("groups", "time"):
        with pytest.raises(fs.InputError, match="cv"):
            resampler(0, **{role: True})[0].folds(KFold(3))


def test_index_pairs_refer_to_the_callers_rows():
    data = make_dataset(np.eye(5), [0.5, np.nan, 1.5, 2.5, 3.5])
    [(train, test)] = data.resampler.folds([([0, 1, 2], [3, 4])])
    assert data.target.values[train].tolist() == [0.5, 1.5] and data.target.values[
        test
    ].tolist() == [2.5, 3.5]


def test_repeats_are_fresh_shuffles_side_by_side():
    draws = resampler(0)[0]
    folds = draws.folds(4, repeats=3)
    deals = [np.concatenate([test for _, test in folds[k : k + 4]]) for k in (0, 4, 8)]
    assert all(sorted(deal) == list(range(400)) for deal in deals)
    assert len({tuple(deal) for deal in deals}) == 3
    assert draws.describe(folds) == "4 stratified folds, 3 times"
    assert len(draws.folds(KFold(3), repeats=3)) == 3
    assert len(resampler(0, time=True)[0].folds(4, repeats=3)) == 4


@pytest.mark.parametrize("grouped", [False, True])
def test_a_sample_keeps_a_rare_stratum_whole_and_weights_the_rest(grouped):
    classes = (np.arange(100_000) % 997 == 0).astype(int)
    groups = np.arange(100_000) // 4 if grouped else None
    rows, weights = Resampler(100_000, 0, classes, groups).sample(2000)
    assert 2000 <= len(rows) <= 2004 and classes[rows].sum() == classes.sum()
    assert np.bincount(classes[rows], weights) == pytest.approx(np.bincount(classes))
    if grouped:
        drawn = groups[rows[classes[rows] == 0]]
        assert np.isin(np.flatnonzero(np.isin(groups, drawn)), rows).all()


def test_a_sample_of_common_strata_has_no_weights_and_every_large_group():
    draws = Resampler(30_000, 0, np.arange(30_000) % 3 // 2, np.arange(30_000) // 1000)
    rows, weights = draws.sample(900)
    assert weights is None and np.bincount(draws.classes[rows]).tolist() == [600, 300]
    assert len(set(draws.groups[rows])) == 30


def test_a_splitter_counts_the_rows_that_were_left_out():
    origin = np.array([0, 2, 3, 4, 5, 6])
    folds = Resampler(6, 0, origin=origin, n_given=12).folds(KFold(3))
    assert [origin[test].tolist() for _, test in folds] == [[0, 2, 3], [4, 5, 6]]


def test_a_fold_number_for_each_row_is_not_taken_for_pairs():
    with pytest.raises(ValueError, match="PredefinedSplit"):
        Resampler(30, 0).folds(np.arange(30) % 3)
