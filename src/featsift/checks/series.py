"""Whether rows follow time: in the file's order, or in that of a date."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from featsift.checks.naming import names_a_moment, names_a_time
from featsift.data.blocks import Block
from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.data.resampling import renumber

FEWEST_ROWS = 50
ROWS_READ, RUN_READ, DATES_READ, NAMES_READ, COLUMNS_READ = 10_000, 20, 5, 1000, 64
LEVEL = 1e-4
"""The level of the test that stretches of rows differ in the target."""
FAINT, PLAIN = 0.01, 0.1
"""The share of the target's variance between stretches that counts with slow columns, and alone."""
SLOW = 0.75
"""The rank correlation between neighbouring rows from which a column moves slowly."""
LOCATED = 0.05
"""Slow columns tell where a row lies if they leave it this little room: see `_room_left`."""
LEFT = 0.01
"""The least share of a column's variance that sorting must leave unexplained."""
FEW_VALUES = 8
"""A number with fewer values than this is a setting, as in a grid, and is treated as a category."""
KNOTS, RUNS_A_CLASS = 12, 4


class Series(NamedTuple):
    """An order in which neighbours have like targets: the ``date`` column's, or else the file's.

    ``slow`` names the columns in which they are alike too. It is not ``certain`` if the target
    only has a smooth trend in a date, as it might in a date of birth.
    """

    date: int | None
    time: np.ndarray
    slow: list[str]
    certain: bool = True


def find_series(data: Dataset, usable: np.ndarray, copies: np.ndarray | None) -> Series | None:
    """The order of time, if the rows have one that shuffled folds would take advantage of."""
    if data.n_rows < FEWEST_ROWS:
        return None
    dates = _dates(data)
    by_target: Series | None = None
    for date, time in dates.items():
        shuffle = data.rng("series").permutation(data.n_rows)
        rows = _apart(shuffle[np.argsort(time[shuffle], kind="stable")], data.groups, copies)
        y = _outcomes(data, rows)
        if (share := _persistence(y)) < FAINT:
            continue
        # A bare "t" may be a temperature, and what merely follows a measurement shows no time.
        bare = data.kinds[date] != Kind.DATE and data.names[date].lower() in ("t", "time")
        if slow := _slow_columns(data, rows, usable, by_date=True, measure=time if bare else None):
            return Series(date, time, slow)
        if data.kinds[date] != Kind.DATE:
            continue  # a name alone is weak evidence: a "time" may be a duration
        if _persistence(_less(y, _cubic(np.arange(len(rows))))) >= PLAIN:
            by_target = by_target if by_target and by_target.certain else Series(date, time, [])
        elif by_target is None and share >= PLAIN:
            by_target = Series(date, time, [], certain=False)
    rows = _apart(np.arange(data.n_rows), data.groups, copies)
    if _sorted_by_class(data) or _persistence(_outcomes(data, rows)) < FAINT:
        return by_target
    if not (slow := _slow_columns(data, rows, usable, by_date=False)):
        return by_target
    # The file may hold one series after another, or the latest row first.
    for date, time in dates.items():
        steps = np.sign(np.diff(time))
        if abs(steps.sum()) >= 0.8 * np.count_nonzero(steps):
            return Series(date, time, slow)
    return Series(None, np.arange(data.n_rows, dtype=float), slow)


def _dates(data: Dataset) -> dict[int, np.ndarray]:
    """The dates and timestamps that could cut the rows into folds. A gap counts as earliest."""
    kinds, dates = data.kinds, {}
    named = [j for j, name in enumerate(data.names[:NAMES_READ]) if names_a_moment(name)]
    found = np.flatnonzero(kinds == Kind.DATE).tolist()
    for j in (found + [j for j in named if kinds[j] == Kind.NUMBER])[:DATES_READ]:
        time = data.matrix([j])[:, 0]
        if np.isnan(time).mean() <= 0.01:
            time = np.nan_to_num(time, nan=np.nanmin(time))
            if 3 * np.unique(time, return_counts=True)[1].max() <= len(time):
                dates[j] = time
    return dates


def _apart(rows: np.ndarray, *groupings: np.ndarray | None) -> np.ndarray:
    """The rows less those that follow one of their own group, which explains their likeness."""
    for groups in groupings:
        if groups is not None:
            rows = rows[np.append(True, groups[rows[1:]] != groups[rows[:-1]])]
    return rows


def _sorted_by_class(data: Dataset) -> bool:
    """Whether each class comes in a few runs, but for the odd stray row."""
    if (strata := data.target.strata) is None:
        return False
    changes = strata[1:] != strata[:-1]
    in_runs = strata[1:-1][~(changes[1:] & changes[:-1])]
    sizes = np.bincount(strata[1:-1])
    most = np.bincount(in_runs, minlength=len(sizes)) >= 0.9 * sizes - 1
    return bool(most.all() and np.count_nonzero(np.diff(in_runs)) < RUNS_A_CLASS * len(sizes))


def _outcomes(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Rows x outputs: the target as ranks, or as indicators of its ten commonest classes."""
    target = data.target
    if target.n_classes > 2:
        commonest = np.argsort(-np.bincount(target.response), kind="stable")[:10]
        return (target.response[rows, np.newaxis] == commonest).astype(float)
    y = target.indicators()[rows]
    return y if target.n_classes else np.column_stack([renumber(one) for one in y.T]).astype(float)


def _persistence(y: np.ndarray) -> float:
    """The largest share of variance between stretches of 2, 8, 32, ... rows that is not chance."""
    n, best, length = len(y), 0.0, 2
    if n < FEWEST_ROWS or not (spread := y.var(axis=0).sum()):
        return 0.0
    running = np.cumsum(y - y.mean(axis=0), axis=0)
    while 3 * length <= n:
        sums = np.diff(running[length - 1 :: length], axis=0, prepend=0)
        between = np.square(sums).sum() / length / (len(sums) - 1) / spread
        share = (between - 1) / (length - 1)
        # Under a shuffle the total is fixed, so the share of it between stretches is a beta.
        part = min(1.0, between * (len(sums) - 1) / n)
        if special.betainc((n - len(sums)) / 2, (len(sums) - 1) / 2, 1 - part) < LEVEL:
            best = max(best, share)
        length *= 4
    return best


def _slow_columns(
    data: Dataset, rows: np.ndarray, usable: np.ndarray, by_date: bool, measure: Any = None
) -> list[str]:
    """The columns that move slowly along these rows, and not for sorting or a ``measure``."""
    if len(rows) > ROWS_READ:
        starts = np.linspace(0, len(rows) - RUN_READ, ROWS_READ // RUN_READ).astype(int)
        rows = rows[(starts[:, np.newaxis] + np.arange(RUN_READ)).ravel()]
    ascending, place = np.unique(rows, return_inverse=True)
    view = data.take(ascending, usable)
    alike = np.concatenate(view.scan(_block_resemblance, place, dense=False))
    slow = np.argsort(-alike, kind="stable")[: min(COLUMNS_READ, np.count_nonzero(alike >= SLOW))]
    if not len(slow):
        return []
    view = view.take(columns=slow)
    values = view.matrix()[place]
    ranks = np.column_stack([renumber(column) for column in values.T]).astype(float)
    timely = np.array([names_a_time(name) for name in view.names]) | (view.kinds == Kind.DATE)
    keys, blocks = _sort_keys(ranks, view.category, timely)
    left = ranks if measure is None else _less(ranks, _broken_line(renumber(measure[rows])))
    if not by_date:
        sorted_by = np.flatnonzero(keys & ~view.category & ~timely)
        terms = [_broken_line(ranks[:, j]) for j in sorted_by]
        if len(sorted_by):
            keys = keys | np.array([_seldom_turns(column) for column in ranks.T])
        if _monotone(y := data.target.values[rows], blocks):
            terms.append(_broken_line(renumber(y)))
        left = _less(ranks, np.hstack([np.empty((len(rows), 0)), *terms]), blocks)
    alike = _resemblance(left.T)
    wanders = ~keys & ~view.category & (ranks.max(axis=0) + 1 >= FEW_VALUES) & (alike >= SLOW)
    wanders &= left.var(axis=0) >= LEFT * ranks.var(axis=0)
    left = left[:, wanders]
    if not by_date and len(firsts := _batches(ranks[:, wanders])) >= FEWEST_ROWS:
        left = left[firsts]
    if not wanders.any() or _room_left(left) > LOCATED:
        return []
    return [view.names[j] for j in np.flatnonzero(wanders)]


def _room_left(columns: np.ndarray) -> float:
    """The product of von Neumann's ratios over the columns' slow, uncorrelated directions.

    Columns that move together so count once (Wiskott and Sejnowski's slow features).
    """
    scaled = (columns - columns.mean(axis=0)) / columns.std(axis=0).clip(1e-9)
    directions, lengths, _ = np.linalg.svd(scaled, full_matrices=False)
    steps = np.diff(directions[:, np.square(lengths) >= LEFT * len(scaled)], axis=0)
    ratios = np.linalg.eigvalsh(steps.T @ steps) / 2
    return float(np.prod(ratios[ratios <= 1 - SLOW]))


def _batches(ranks: np.ndarray) -> np.ndarray:
    """The first row of each run over which several columns stand still, if there are such.

    The rows of one town or person are alike without any time passing, so only the steps from one
    batch to the next can show a series.
    """
    changes = ranks[1:] != ranks[:-1]
    still = changes.mean(axis=0) < 0.5
    return np.flatnonzero(np.append(True, changes[:, still].any(axis=1)) & (still.sum() > 1))


def _block_resemblance(block: Block, place: np.ndarray) -> np.ndarray:
    codes = block.bins().codes[:, place]
    alike = _resemblance(codes.astype(np.float32))
    # A category's codes have no order, and a few neighbours in a thin column prove nothing.
    changes = np.mean(codes[:, 1:] != codes[:, :-1], axis=1)
    by_chance = np.mean(codes != codes[:, block.data.rng("series").permutation(len(place))], axis=1)
    alike = np.where(block.category, 1 - changes / by_chance.clip(1e-9), alike)
    return np.where(by_chance > 0.2, alike, 0)


def _resemblance(columns: np.ndarray) -> np.ndarray:
    """Each column's correlation between neighbours, by von Neumann's ratio."""
    steps = np.square(np.diff(columns, axis=1)).mean(axis=1)
    return 1 - steps / (2 * columns.var(axis=1)).clip(1e-9)


def _sort_keys(
    ranks: np.ndarray, category: np.ndarray, timely: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which columns the rows are sorted by, one within another, and the blocks that they make.

    A number is sorted if it never turns back, and a category if it never comes back.
    """
    n = len(ranks)
    keys = np.zeros(len(category), bool)
    runs, blocks = np.zeros(n, np.int64), np.zeros(n, np.int64)
    changes = ranks[1:] != ranks[:-1]
    for j in np.argsort(changes.sum(axis=0), kind="stable"):
        finer = np.append(0, np.cumsum(changes[:, j] | (np.diff(runs) > 0)))
        if category[j]:
            keys[j] = len(np.unique(runs * n + ranks[:, j])) == finer[-1] + 1
        else:
            keys[j] = _monotone(ranks[:, j], runs) and (not runs[-1] or finer[-1] > 1.5 * runs[-1])
        if keys[j] and not timely[j]:
            runs = finer
            if category[j] or ranks[:, j].max() + 1 < FEW_VALUES:
                blocks = finer
    return keys, blocks


def _monotone(values: np.ndarray, blocks: np.ndarray) -> bool:
    steps = np.diff(values)[np.diff(blocks) == 0]
    return bool(len(steps) > len(values) / 2 and ((steps >= 0).all() or (steps <= 0).all()))


def _seldom_turns(values: np.ndarray) -> bool:
    """Whether nine steps in ten go on the same way, as a function of the sort key's do."""
    steps = np.sign(np.diff(values))
    steps = steps[steps != 0]
    return bool(10 * np.count_nonzero(np.diff(steps)) < len(steps))


def _cubic(ranks: np.ndarray) -> np.ndarray:
    return np.vander(2 * ranks / max(ranks.max(), 1) - 1, 4)[:, :3]


def _broken_line(ranks: np.ndarray) -> np.ndarray:
    """Terms that follow any smooth function closely, but not a random walk."""
    return np.abs(np.subtract.outer(ranks / max(ranks.max(), 1), np.arange(KNOTS) / KNOTS))


def _less(values: np.ndarray, terms: np.ndarray, blocks: np.ndarray | None = None) -> np.ndarray:
    """What is left of the columns by least squares on the terms and on a mean for each block."""
    blocks = np.zeros(len(values), np.int64) if blocks is None else blocks
    both, sizes = np.hstack([values, terms]), np.bincount(blocks)
    both = both - (np.add.reduceat(both, np.cumsum(sizes) - sizes) / sizes[:, np.newaxis])[blocks]
    values, terms = np.split(both, [values.shape[1]], axis=1)
    return values - terms @ np.linalg.lstsq(terms, values, rcond=None)[0]
