import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

import featsift as fs
from featsift.data.intake import make_dataset
from featsift.data.resampling import HELD_OUT, TRAIN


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
