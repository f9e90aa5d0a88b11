"""A verdict and a reason for every usable column."""

import numpy as np

from featsift.data.dataset import Dataset
from featsift.data.kinds import Kind
from featsift.errors import listed
from featsift.models.linear.relations import EXACT, correlations, explain
from featsift.records import Column, Trace
from featsift.scores.association import Associations
from featsift.scores.cutoffs import significant
from featsift.search.boruta import CONFIRMED, run_boruta
from featsift.search.shortlist import merged

ROWS_COMPARED = 10_000
COLUMNS_COMPARED = 500
EVIDENCE_ROUNDS = 20
CLOSE = 0.5


def evidence_for(
    data: Dataset, pool: np.ndarray, alone: np.ndarray | None
) -> tuple[np.ndarray, Trace | None]:
    """The columns that bear on the target, strongest first, and Boruta's record of them."""
    verdicts = run_boruta(data.take(columns=pool), alpha=0.05, max_iter=EVIDENCE_ROUNDS, effort=0.4)
    found = [pool[verdicts.order[: np.sum(verdicts.status == CONFIRMED)]]]
    if alone is not None:
        found.append(significant(alone, 0.05, family_wise=True))
    informative = merged(np.concatenate(found))
    return informative, verdicts.choice([data.names[j] for j in pool]).trace


def verdicts(
    data: Dataset,
    kept: np.ndarray,
    forced: np.ndarray,
    informative: np.ndarray,
    frequency: np.ndarray,
) -> list[Column]:
    """The columns in the Dataset's order."""
    spare = informative[~np.isin(informative, kept)]
    said = dict.fromkeys(
        range(data.n_columns),
        ("uninformative", "no clear evidence that it bears on the target", kept[:0]),
    )
    if len(kept):
        said |= dict.fromkeys(
            spare.tolist(),
            ("redundant", "informative, but adds too little beside the kept columns", kept[:0]),
        )
        said |= _stand_ins(
            data.sample(ROWS_COMPARED), kept[:COLUMNS_COMPARED], spare[:COLUMNS_COMPARED]
        )
    else:
        said |= dict.fromkeys(
            spare.tolist(),
            ("uninformative", "linked to the target, but no list predicted it", kept),
        )
    for place, j in enumerate(kept.tolist(), start=1):
        reason = f"number {place} of the {len(kept)} that predict best together"
        said[j] = "kept", "kept on request" if j in forced else reason, kept[:0]
    names, kinds = data.names, [Kind(kind).label for kind in range(len(Kind))]
    return [
        Column(names[j], kinds[kind], said[j][0], said[j][1], share, [names[i] for i in said[j][2]])
        for j, (kind, share) in enumerate(zip(data.kinds.tolist(), frequency.tolist(), strict=True))
    ]


def _stand_ins(
    data: Dataset, kept: np.ndarray, spare: np.ndarray
) -> dict[int, tuple[str, str, np.ndarray]]:
    """For each spare column, the kept ones that carry it: a formula, a few, or the closest."""
    if not len(spare):
        return {}
    shown = np.concatenate([kept, spare])
    rest = np.setdiff1d(np.arange(data.n_columns), shown)[
        : max(0, COLUMNS_COMPARED // 2 - len(shown))
    ]
    columns = np.concatenate([shown, rest])
    local = data.take(columns=columns).in_memory()
    closeness = Associations(local, ranked=True).between(
        np.arange(len(kept), len(shown)), slice(len(kept))
    )
    numbers = np.flatnonzero(~local.category)
    usable, gram = correlations(local.matrix(numbers))
    linear = numbers[usable]
    said = {}
    for i, j in enumerate(spare.tolist()):
        nearest = int(closeness[i].argmax())
        stand_ins, strength = kept[[nearest]], closeness[i, nearest]
        formula = stand_ins[:0]
        for target in np.flatnonzero(linear == len(kept) + i).tolist():
            candidates = np.flatnonzero(linear < len(kept))
            terms, left = explain(gram, target, candidates)
            if left >= EXACT:
                terms, left = explain(gram, target, candidates, least_gain=0.05)
            if np.sqrt(max(1 - left, 0)) > strength + 0.05 or left < EXACT:
                stand_ins, strength = columns[linear[terms]], np.sqrt(1 - left)
            if left >= EXACT:
                terms, left = explain(gram, target, np.delete(np.arange(len(linear)), target))
            formula = columns[linear[terms]] if left < EXACT and len(terms) > 1 else formula
        carriers = listed(data.names[k] for k in stand_ins)
        if strength >= CLOSE:
            reason = f"informative, but carried by {carriers} (association {strength:.2f})"
        else:
            reason = f"informative, but adds too little; nearest is {carriers} ({strength:.2f})"
        if len(formula):
            exact = f"an exact linear function of {listed(data.names[k] for k in formula)}"
            reason = exact if set(formula) == set(stand_ins) else f"{reason}; {exact}"
        said[j] = "redundant", reason, stand_ins
    return said
