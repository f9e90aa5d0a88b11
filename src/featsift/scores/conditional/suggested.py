"""Terms that the target itself suggests: products of two columns, and steps in one.

They serve only to explain the target while another column is tested. Having been chosen for their
fit, they are no evidence for their own columns.
"""

import numpy as np

from featsift.scores.conditional.model import Fit, Search, largest
from featsift.scores.conditional.terms import NOBODY, Shape, Terms
from featsift.scores.fitting import best_steps

MOST_FACTORS = 1500
MOST_PRODUCTS = 60
MOST_STEPPED = 40


def with_suggested(search: Search, fits: list[Fit]) -> Terms:
    """The search's terms, and those that follow the residual of any of the fits."""
    terms = search.terms
    outputs = [fit.white @ fit.residual / np.sqrt(fit.curvature.sum()) for fit in fits]
    merit = np.square(outputs[0] @ terms.values.T).sum(axis=0)
    merit[terms.owned_by(terms.owners[:, fits[-1].active])] = np.inf
    factors, lines = terms.factors, np.flatnonzero(terms.shape == Shape.LINE)
    factors = factors[largest(merit[factors], MOST_FACTORS, -1)]
    pairs = np.unique(np.hstack([_pairs(terms, factors, white) for white in outputs]), axis=1)
    lines = lines[largest(merit[lines], MOST_STEPPED, 4)]
    which, steps = best_steps(terms.values[lines], outputs)
    return terms.extended(
        np.vstack([terms.values[pairs[0]] * terms.values[pairs[1]], steps]),
        terms.owners[0][np.hstack([pairs, [lines[which]] * 2])],
        np.repeat([Shape.PRODUCT, Shape.STEP], [pairs.shape[1], len(steps)]),
    )


def _pairs(terms: Terms, factors: np.ndarray, white: np.ndarray) -> np.ndarray:
    """2 x pairs of factors whose product does about as well as the best of noise, or better."""
    values, owner = terms.values[factors].astype(np.float32), terms.owners[0, factors]
    white = white.astype(np.float32)
    gains = np.ravel(sum(np.square((values * output) @ values.T) for output in white))
    bar = 0.8 * (2 * np.sqrt(np.log(len(factors) + 1)) + np.sqrt(len(white)) - 1) ** 2
    over = largest(gains, 10 * MOST_PRODUCTS, bar)
    first, second = np.divmod(over, max(len(factors), 1))
    owner = np.where(owner == NOBODY, -factors, owner)  # covariates may interact too
    apart = owner[first] < owner[second]
    over, first, second = over[apart], first[apart], second[apart]
    # A product of rare levels or of long tails rests on few rows, and so varies more.
    spread = np.square(values[first] * values[second]) @ np.square(white).mean(axis=0)
    best = largest(gains[over] / np.maximum(spread, 1), MOST_PRODUCTS, bar)
    return factors[np.array([first[best], second[best]])]
