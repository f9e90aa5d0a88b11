"""Turning the rows of a C-ordered array into columns."""

import numpy as np
from numpy import uint64

from featsift.kernels.compile import kernel

TILE = 64


@kernel
def gather_columns(
    array: np.ndarray, columns: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """``out[j, i] = array[rows[i], columns[j]]``, a tile at a time. No rows means all."""
    for first in range(0, out.shape[1], TILE):
        end = min(first + TILE, out.shape[1])
        for j in range(len(columns)):
            source, tile = uint64(columns[j]), out[j, first:end]
            if len(rows):
                for i in range(len(tile)):
                    tile[i] = array[uint64(rows[uint64(first + i)]), source]
            else:
                for i in range(len(tile)):
                    tile[i] = array[uint64(first + i), source]
