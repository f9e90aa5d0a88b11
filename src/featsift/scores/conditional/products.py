"""Finding the pairs of terms whose product follows the residual."""

import numpy as np

from featsift.scores.conditional.model import Fit, Search, largest

MOST_FACTORS = 1500
MOST_PRODUCTS = 60


def promising_pairs(search: Search, fits: list[Fit]) -> np.ndarray:
    """2 x pairs of factors, among those with most gain alone, that any of the fits leaves out."""
    terms = search.terms
    factors = terms.factors
    if len(factors) > MOST_FACTORS:
        merit = np.square(fits[0].residual @ terms.values.T).sum(axis=0)
        merit[fits[-1].active] = np.inf
        factors = factors[largest(merit[factors], MOST_FACTORS, -1)]
    values, owner = terms.values[factors].astype(np.float32), terms.owners[0, factors]
    found = []
    for fit in fits:
        white = (fit.white @ fit.residual / np.sqrt(fit.curvature.sum())).astype(np.float32)
        gains = sum(np.square((values * output) @ values.T) for output in white)
        bar = (np.sqrt(4 * np.log(len(factors) + 1)) + np.sqrt(len(white)) - 1) ** 2 * 0.8
        over = largest(np.ravel(gains), 40 * MOST_PRODUCTS, bar)
        first, second = np.divmod(over, len(factors))
        apart = owner[first] < owner[second]
        first, second = first[apart], second[apart]
        # A product of rare levels or of long tails rests on few rows, and so varies more.
        spread = np.square(values[first] * values[second]) @ np.square(white).mean(axis=0)
        best = largest(np.ravel(gains)[over[apart]] / np.maximum(spread, 1), MOST_PRODUCTS, bar)
        found.append(factors[np.array([first[best], second[best]])])
    return np.unique(np.hstack(found), axis=1)
