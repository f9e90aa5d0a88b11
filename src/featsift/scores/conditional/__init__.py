"""Each column given all the others: a score test after double selection."""

from dataclasses import replace

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.resampling import TIME_BLOCKS
from featsift.errors import InputError, listed
from featsift.scores.association import Associations
from featsift.scores.conditional.model import Fit, Search, largest
from featsift.scores.conditional.suggested import with_suggested
from featsift.scores.conditional.terms import NOBODY, Shape, Terms
from featsift.scores.conditional.trial import Trials
from featsift.scores.conditional.units import Units
from featsift.scores.exchange import partitions, require_units
from featsift.scores.registry import MODELLED, Statistic, method
from featsift.scores.tails import log_chi2_tail

TWINS = 0.95
TOLD_APART = 0.02
SCREEN = 0.1
MOST_SCREENED = 200
MOST_ROWS = 50_000
FEWEST_ROWS = 10


@method(
    **MODELLED,
    family="wrapper",
    adjust=True,
    dependent_rows=True,
    learns_blanks=True,
    fewest_rows=5,
    cost="tested · n · p",
    reference="Belloni et al. 2014",
)
def conditional(data: Dataset) -> Statistic:
    """The evidence, as -log₁₀ p, that the column matters given all the others."""
    rows = _observations(data)
    search, fit = _model(rows)
    trials = Trials(search, fit)
    log_p = _screen(search, fit, trials.room, data.n_columns)
    modelled = np.setdiff1d(search.terms.owners[:, fit.active], [NOBODY])
    tested = np.union1d(modelled, largest(-log_p, MOST_SCREENED, -np.log(SCREEN)))
    log_p = np.maximum(log_p, np.log(SCREEN))
    notes: dict[int, str] = {}

    def test(jobs: dict[int, list[int]]) -> None:
        for j, (log_p[j], determined, reference) in trials.test_all(jobs).items():
            if determined:
                notes[j] = "other columns determine it, so no slope can be its own"
            elif reference is not None:
                notes[j] = f"one of a full set of dummies, tested against {data.names[reference]!r}"

    test({j: [j] for j in tested.tolist()})
    sets = {_speaker(members, log_p): members for members in _twins(rows)}
    test({j: members for j, members in sets.items() if np.isin(members, tested).any()})
    for speaker, members in sets.items():
        others = [j for j in members if j != speaker]
        notes[speaker] = f"tested as one with {listed(data.names[j] for j in others)}"
        said = f"tested as one with {data.names[speaker]!r}; this is only what it adds to that"
        notes |= dict.fromkeys(others, said)
    if data.n_rows > rows.n_rows and data.copies is None:
        notes = dict.fromkeys(range(len(log_p)), f"on a sample of {rows.n_rows:,} rows") | notes
    return Statistic(np.abs(log_p) / np.log(10), log_p, notes=notes)


def _observations(data: Dataset) -> Dataset:
    """Each copy once, each counted row as often as it counts, and not too many rows in all."""
    if data.repeated and data.weights is not None:
        counts = data.weights.astype(np.int64)
        if counts.sum() > MOST_ROWS:
            counts = data.rng("conditional").binomial(counts, MOST_ROWS / counts.sum())
        data = replace(data.take(np.repeat(np.arange(len(counts)), counts)), weights=None)
    else:
        data = data.without_copies().sample(MOST_ROWS)
    if data.n_rows < FEWEST_ROWS:
        raise InputError(
            f"conditional needs at least {FEWEST_ROWS} rows, and there are {data.n_rows}"
        )
    return data


def _model(data: Dataset) -> tuple[Search, Fit]:
    """The target on all the columns: first on their own terms, then with those it suggests."""
    require_units(data)
    terms = Terms.of(replace(data, weights=None))
    units = [Units(*partition) for partition in partitions(data, TIME_BLOCKS)]
    search = Search(terms, data.target, data.unit_weights, units)
    start = search.start()
    fit = search.improve(start)
    search = Search(with_suggested(search, [start, fit]), data.target, data.unit_weights, units)
    return search, search.improve(fit)


def _screen(search: Search, fit: Fit, room: np.ndarray, n_columns: int) -> np.ndarray:
    """Each column's log p-value given the model alone: Bonferroni's, with most for the line."""
    terms = search.terms
    free = np.arange(terms.forced, len(room))
    free = free[terms.shape[free] < Shape.STEP]
    owner, line = terms.owners[0, free], terms.shape[free] == Shape.LINE
    shares = np.where(line, 2.0, 1 / np.maximum(np.bincount(owner, ~line), 1)[owner])
    shares /= np.bincount(owner, shares)[owner]
    gains = (search.gains(fit, room) / search.crowding(fit.residual))[free]
    log_p = np.zeros(n_columns)
    with np.errstate(divide="ignore"):
        np.minimum.at(log_p, owner, log_chi2_tail(gains, len(fit.white)) - np.log(shares))
    return log_p


def _twins(data: Dataset) -> list[list[int]]:
    """The sets of near-twins, each led by its fullest member, or else its earliest."""
    associations = Associations(data, ranked=True)
    order = np.argsort(-associations.present.sum(axis=1), kind="stable")
    sets: dict[int, list[int]] = {}
    for twin, head in associations.absorb(order, TWINS)[1].items():
        sets.setdefault(head, [head]).append(twin)
    return list(sets.values())


def _speaker(members: list[int], log_p: np.ndarray) -> int:
    """The twin that carries the set's p-value: the first, unless one matters given the rest."""
    best = members[int(np.argmin(log_p[members]))]
    return best if log_p[best] < np.log(TOLD_APART / len(members)) else members[0]
