"""How far the χ² of a sum of products overstates the evidence, where its terms have long tails."""

import numpy as np

from featsift.kernels.compile import kernel
from featsift.kernels.saddlepoint import atoms_of, saddle


@kernel
def tail_ratio(drawn: np.ndarray, chances: np.ndarray, fixed: np.ndarray, z: float) -> float:
    """The saddlepoint deviance of Σ drawnᵢ·fixedᵢ, at ``z`` deviations, over z²; at most 1."""
    n = float(len(fixed))
    a, b = atoms_of(fixed, np.empty(0)), atoms_of(drawn, chances)
    return min(saddle(z * np.sqrt(n), a, b, n)[0] / z**2, 1.0)
