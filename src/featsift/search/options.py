"""Checks of the searches' numeric options."""

import numbers
from typing import Any

import numpy as np

from featsift.errors import InputError


def require_number(option: str, value: Any, above: float = -np.inf, most: float = np.inf) -> float:
    """A number in (above, most]."""
    if not (isinstance(value, numbers.Real) and above < float(value) <= most):
        limits = f" above {above}" * (above > -np.inf) + f" and at most {most}" * (most < np.inf)
        raise InputError(f"{option} must be a number{limits}, not {value!r}")
    return float(value)


def count_or_share(option: str, value: Any, total: int) -> int:
    """A count from 1, or a share of ``total`` rounded down to one, as scikit-learn reads them."""
    if isinstance(value, numbers.Integral) and int(value) > 0:
        return int(value)
    if isinstance(value, numbers.Real) and 0 < float(value) <= 1:
        return max(1, int(total * float(value)))
    raise InputError(f"{option} must be a whole number from 1 or a share up to 1.0, not {value!r}")
