"""How a kind of target hands its loss to the kernels: as the address of a compiled function.

A kernel that took the function itself would be compiled again for each loss, and in each process.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from featsift.kernels.compile import REGROUP, helper, kernel
from featsift.lazy import lazy

_MATRIX, _VECTOR = types.float64[:, ::1], types.float64[::1]
_SIGNATURE = types.void(_MATRIX, _MATRIX, _VECTOR, _MATRIX, _MATRIX)


class Derivatives:
    """Decorates ``function(facts, raw, weights, residual, curvature)``, which fills the last two.

    ``facts`` is fields x rows, and the others but ``weights`` are outputs x rows. ``residual`` is
    minus the weighted loss's first derivative by ``raw``, and ``curvature`` its second.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function

    @lazy
    def _compiled(self) -> Any:
        options: dict[str, Any] = {"error_model": "numpy", "fastmath": REGROUP}
        try:
            return numba.cfunc(_SIGNATURE, cache=True, **options)(self.function)
        except RuntimeError:  # no cache folder can be written
            return numba.cfunc(_SIGNATURE, **options)(self.function)

    @property
    def address(self) -> int:
        return int(self._compiled.address)

    def __call__(
        self, facts: np.ndarray, raw: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        given = [np.require(array, np.float64, ["C", "W"]) for array in (facts, raw, weights)]
        residual, curvature = np.empty(raw.shape), np.empty(raw.shape)
        _evaluate(self.address, *given, residual, curvature)
        return residual, curvature


@intrinsic
def differentiate(
    typing: Any, address: Any, facts: Any, raw: Any, weights: Any, residual: Any, curvature: Any
) -> Any:
    """Inside a kernel, call the `Derivatives` at this address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        shape = ir.FunctionType(
            context.get_value_type(types.void), [value.type for value in arguments[1:]]
        )
        builder.call(builder.inttoptr(arguments[0], shape.as_pointer()), arguments[1:])

    return types.void(types.int64, *_SIGNATURE.args), generate


@kernel
def _evaluate(
    address: int,
    facts: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    curvature: np.ndarray,
) -> None:
    differentiate(address, facts, raw, weights, residual, curvature)


@helper(fastmath={"contract"})
def exp(x: float) -> float:
    """e^x to ten digits for |x| up to 40, where it stops. Unlike the library's, it vectorises."""
    z = min(max(x, -40.0), 40.0) * (1 / 1024)
    power = 1 + z * (1 + z * (1 / 2 + z * (1 / 6 + z * (1 / 24 + z * (1 / 120 + z * (1 / 720))))))
    for _ in range(10):
        power *= power
    return power
