"""Each column given all the others: a score test after double selection."""

from dataclasses import replace

import numpy as np

from featsift import parallel
from featsift.data.dataset import Dataset
from featsift.errors import InputError, listed
from featsift.scores.association import Associations
from featsift.scores.conditional.model import Fit, Search, largest
from featsift.scores.conditional.products import promising_pairs
from featsift.scores.conditional.terms import NOBODY, Shape, Terms
from featsift.scores.conditional.trial import Trials
from featsift.scores.conditional.units import units_of
from featsift.scores.registry import EVERY_KIND, Statistic, method
from featsift.scores.tails import log_chi2_tail

TWINS = 0.95
CLEARLY_BETTER = 6.0
SCREEN = 0.1
MOST_SCREENED = 200
MOST_ROWS = 50_000
FEWEST_ROWS = 10


@method(
    family="wrapper",
    scope="table",
    kinds=EVERY_KIND,
    weights=True,
    adjust=True,
    dependent_rows=True,
    seeded=True,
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
    jobs, notes = _with_twins(rows, trials, tested)
    results = parallel.run(_test, jobs.items(), trials, label="Testing columns", local=True)
    for column, (found, determined) in zip(jobs, results, strict=True):
        log_p[column] = found
        if determined:
            notes.setdefault(column, "other columns determine it, so no slope can be its own")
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


def _test(job: tuple[int, np.ndarray], trials: Trials) -> tuple[float, bool]:
    return trials.log_pvalue(*job)


def _model(data: Dataset) -> tuple[Search, Fit]:
    """The target on all the columns: first on their own terms, then with products too."""
    terms, units = Terms.of(data), units_of(data)
    search = Search(terms, data.target, data.unit_weights, units)
    start = search.start()
    fit = search.improve(start)
    pairs = promising_pairs(search, [start, fit])
    if not pairs.size:
        return search, fit
    search = Search(terms.with_products(pairs), data.target, data.unit_weights, units)
    return search, search.improve(fit)


def _screen(search: Search, fit: Fit, room: np.ndarray, n_columns: int) -> np.ndarray:
    """Each column's log p-value given the model alone: Bonferroni's, with most for the line."""
    terms = search.terms
    free = np.arange(terms.forced, len(room))
    free = free[terms.shape[free] != Shape.PRODUCT]
    owner, line = terms.owners[0, free], terms.shape[free] == Shape.LINE
    shares = np.where(line, 2.0, 1 / np.maximum(np.bincount(owner, ~line), 1)[owner])
    shares /= np.bincount(owner, shares)[owner]
    gains = (search.gains(fit, room) / search.crowding(fit.residual))[free]
    log_p = np.zeros(n_columns)
    with np.errstate(divide="ignore"):
        np.minimum.at(log_p, owner, log_chi2_tail(gains, len(fit.white)) - np.log(shares))
    return log_p


def _with_twins(
    data: Dataset, trials: Trials, tested: np.ndarray
) -> tuple[dict[int, np.ndarray], dict[int, str]]:
    """For each column to test, those to leave out with it; and notes that name the twins."""
    associations = Associations(data, ranked=True)
    order = np.argsort(-associations.present.sum(axis=1), kind="stable")
    sets: dict[int, list[int]] = {}
    for twin, head in associations.absorb(order, TWINS)[1].items():
        sets.setdefault(head, [head]).append(twin)
    jobs, notes = {j: np.array([j]) for j in tested.tolist()}, {}
    for members in sets.values():
        head = members[0]
        if any(j in jobs for j in members):
            head = _speaker(trials, members)
            jobs[head] = np.array(members)
        others = [j for j in members if j != head]
        notes[head] = f"tested as one with {listed(data.names[j] for j in others)}"
        notes |= dict.fromkeys(
            others, f"tested as one with {data.names[head]!r}; this is for what it adds to that"
        )
    return {j: left_out for j, left_out in jobs.items() if len(trials.own_terms(j))}, notes


def _speaker(trials: Trials, members: list[int]) -> int:
    """The twin that carries the set's p-value: the first, unless another is clearly better."""
    search, terms = trials.search, trials.terms
    fit = search.improve(trials.fit, terms.owned_by(np.array(members)), trials.room)
    leads = search.gains(fit, search.room(fit)) - search.bars(fit)
    merits = np.array([leads[trials.own_terms(j)].max(initial=-np.inf) for j in members])
    return members[int(np.argmax(merits >= merits.max() - CLEARLY_BETTER))]
