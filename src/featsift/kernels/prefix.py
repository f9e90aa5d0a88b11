"""Running sums over keys: the O(n log n) step of Kendall's tau and of distance covariance."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from featsift.kernels.compile import helper

RADIX_BITS = 4
RADIX = 1 << RADIX_BITS
CACHE_LINE = 64


@helper
def earlier_below(keys: np.ndarray, amounts: np.ndarray, n_keys: int) -> np.ndarray:
    """For each item, the total amount of the earlier items that have a smaller key.

    This is a Fenwick tree with 16 children a node and a level for each digit of the key. A node
    holds its children's running totals, so at each level a query is one read and an update one
    vector sum.
    """
    starts, depth = np.zeros(64 // RADIX_BITS, uint64), 0
    while (n_keys - 1) >> (depth * RADIX_BITS) > 0:
        n_nodes = ((n_keys - 1) >> (depth * RADIX_BITS + RADIX_BITS)) + 1
        starts[depth + 1] = starts[depth] + uint64(n_nodes * RADIX)
        depth += 1
    room = np.zeros(int(starts[depth]) + CACHE_LINE, amounts.dtype)
    nodes = room[-np.int64(room.ctypes.data) % CACHE_LINE // room.itemsize :]
    totals = np.empty(len(keys), amounts.dtype)
    for i in range(len(keys)):
        child, amount, total = uint64(keys[i]), amounts[i], room[-1]
        for level in range(depth):
            digit = child & uint64(RADIX - 1)
            total += nodes[starts[level] + child]
            _add_above(nodes, starts[level] + child - digit, digit, amount)
            child >>= uint64(RADIX_BITS)
        totals[i] = total
    return totals


@intrinsic
def _add_above(typing: Any, nodes: Any, first: Any, digit: Any, amount: Any) -> Any:
    """``nodes[first + digit + 1 : first + 16] += amount``, as one masked vector operation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, start, place, value = arguments

        def broadcast(scalar: Any) -> Any:
            lanes = ir.Constant(ir.VectorType(scalar.type, RADIX), None)
            lanes = builder.insert_element(lanes, scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), RADIX)(None))

        lane = ir.VectorType(ir.IntType(32), RADIX)(list(range(RADIX)))
        above = builder.icmp_signed(">", lane, broadcast(builder.trunc(place, ir.IntType(32))))
        addend = broadcast(value)
        data = context.make_array(nodes)(context, builder, array).data
        node = builder.bitcast(builder.gep(data, [start]), addend.type.as_pointer())
        before = builder.load(node, align=1)
        add = builder.fadd if isinstance(nodes.dtype, types.Float) else builder.add
        builder.store(builder.select(above, add(before, addend), before), node, align=1)

    return types.none(nodes, types.uint64, types.uint64, nodes.dtype), generate
