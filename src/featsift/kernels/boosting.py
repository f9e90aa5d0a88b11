"""Gradient boosting on ordered bins, with trees that are pruned back to what beats chance.

A split's gain is G_L²/(H_L+λ) + G_R²/(H_R+λ) − G²/(H+λ), where G sums the residuals and H the
curvatures (Chen and Guestrin 2016). On noise that is about φ·χ², where φ = Σ residual² / H, so a
branch is kept only if its splits gain `Rules.bar` times φ each. The bar sinks with the share of
Σ residual² that is left, as a target that has yielded much is likely to yield more.

A row's residual and curvature are packed into one integer, so a histogram costs one addition a row.
The forest's grower draws new columns at every node, which rules out taking one child's histograms
from its parent's; so the two share their bins and no more.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, int64, uint8, uint32, uint64

from featsift.kernels.compile import REGROUP, helper, kernel
from featsift.kernels.derivatives import differentiate

BINS = 32
# Histograms are filled this many at a time, so that one's additions need not wait for another's.
ABREAST = 4
LOW_HALF = (1 << 32) - 1
# A Newton step is unbounded where the curvature is small, as for a count far above its prediction.
LONGEST_STEP = 4.0


class Rules(NamedTuple):
    """How to boost. ``l2`` and ``least``, a leaf's least curvature, are in curvature's units.

    A tree sees ``tries`` of the views. Boosting stops after ``patience`` rounds without a split.
    """

    rounds: int
    depth: int
    rate: float
    l2: float
    least: float
    bar: float
    tries: int
    patience: int


class Nodes(NamedTuple):
    """Trees x nodes. Bins of view ``source`` above ``cut`` go to ``child + 1``; a leaf's is 0."""

    source: np.ndarray
    cut: np.ndarray
    child: np.ndarray
    value: np.ndarray
    count: np.ndarray


class _Scratch(NamedTuple):
    """Room for one tree. A level's ``rows`` are partitioned into the other of two buffers.

    For each node, ``spans`` holds its first row, its end and its level, and
    ``sums`` its packed total. ``surplus`` is its split's gain over the bar, and then its outlook
    while growing, or its whole branch's surplus while pruning, or -1 once it is cut off.
    """

    packed: np.ndarray
    rows: np.ndarray
    histograms: np.ndarray
    spans: np.ndarray
    sums: np.ndarray
    surplus: np.ndarray


@kernel
def boost(
    codes: np.ndarray,
    views: np.ndarray,
    derivatives: int,
    facts: np.ndarray,
    weights: np.ndarray,
    raw: np.ndarray,
    rules: Rules,
    nodes: Nodes,
    gains: np.ndarray,
) -> int:
    """Add trees on these rows of ``codes`` to ``raw`` (outputs x rows), and return how many.

    Tree t belongs to output t % outputs. ``gains`` gathers the gain of each row of ``codes``.
    """
    (outputs, n), most = raw.shape, nodes.source.shape[1]
    tries = min(rules.tries, len(views))
    seen = np.empty(-(-tries // ABREAST) * ABREAST, int64)
    residual, curvature = np.empty((outputs, n)), np.empty((outputs, n))
    scratch = _Scratch(
        np.empty(n, int64),
        np.empty((2, n), uint32),
        np.empty((most, len(seen) * BINS), int64),
        np.empty((most, 3), int64),
        np.empty(most, int64),
        np.empty((most, 2)),
    )
    at_first, cursor, idle, t = np.empty(outputs), tries, 0, 0
    for _ in range(rules.rounds):
        differentiate(derivatives, facts, raw, weights, residual, curvature)
        idle += 1
        for k in range(outputs):
            for place in range(len(seen)):
                seen[place] = views[min(place, tries - 1)]
            g, h, squares, total = _pack(residual[k], curvature[k], scratch.packed)
            at_first[k] = at_first[k] if t >= outputs else squares
            units = g, h, rules.bar * squares / total * squares / at_first[k]
            _grow(codes, seen, tries, units, rules, scratch, nodes, t, outputs)
            _settle(units, rules, scratch, nodes, t, raw[k], gains)
            idle *= nodes.child[t, 0] == 0
            cursor = _rotate(views, gains, tries, cursor) if tries < len(views) else cursor
            t += 1
        if idle >= rules.patience:
            break
    return t


@helper
def _rotate(views: np.ndarray, gains: np.ndarray, tries: int, cursor: int) -> int:
    """Of the ``tries`` views in front, half are those that have gained most; the rest take turns.

    So every view is tried soon, and always beside those that it may interact with.
    """
    for place in range(tries // 2, tries):
        weakest = 0
        for rival in range(tries // 2 if gains[views[place]] > 0 else 0):
            weakest = rival if gains[views[rival]] < gains[views[weakest]] else weakest
        if gains[views[place]] > gains[views[weakest]]:
            views[place], views[weakest] = views[weakest], views[place]
        views[place], views[cursor] = views[cursor], views[place]
        cursor = cursor + 1 if cursor + 1 < len(views) else tries
    return cursor


@helper(fastmath=REGROUP)
def _pack(
    residual: np.ndarray, curvature: np.ndarray, packed: np.ndarray
) -> tuple[float, float, float, float]:
    """Returns what a unit of each half stands for, Σ residual², and Σ curvature."""
    size, squares, total = 1e-100, 1e-200, 1e-100
    for i in range(len(packed)):
        size += abs(residual[i])
        squares += residual[i] * residual[i]
        total += curvature[i]
    g, h = 2.0**30 / size, 2.0**30 / total
    for i in range(len(packed)):
        packed[i] = (int64(int32(np.rint(residual[i] * g))) << 32) + int32(curvature[i] * h + 0.5)
    return 1 / g, 1 / h, squares, total


@helper
def _grow(
    codes: np.ndarray,
    seen: np.ndarray,
    tries: int,
    units: tuple[float, float, float],
    rules: Rules,
    scratch: _Scratch,
    nodes: Nodes,
    t: int,
    outputs: int,
) -> None:
    """Grow tree t breadth first. A branch ends once two splits in a row fall short of the bar."""
    packed, rows, histograms, spans, sums, surplus = scratch
    g, h, bar = units
    l2, least, scale = float32(rules.l2 / h), float32(max(rules.least / h, 1.0)), g * g / h
    for i in range(len(packed)):
        rows[0, i] = i
    _count(codes, seen, rows[0], packed, histograms[0])
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, len(packed), 0
    sums[0], surplus[0, 1], count, node = histograms[0, BINS - 1], 1.0, 1, 0
    while node < count:
        first, end, level = spans[node, 0], spans[node, 1], spans[node, 2]
        hopeful, nodes.child[t, node], surplus[node, 0] = surplus[node, 1], 0, 0.0
        gain, place = 0.0, 0
        if level < rules.depth and hopeful >= 0:
            gain, place = _best_cut(histograms[node, : tries * BINS], sums[node], l2, least)
        if node == 0 and 0 < gain * scale < bar:
            # The best cut of noise tends to be at an end. An even one shows interactions sooner.
            gain, place = 1e-30, _middle(histograms[0], t // outputs % tries)
        if gain > 0:
            view, cut, side = seen[place // BINS], place % BINS, (level + 1) % 2
            children = rows[side, first:end]
            left = _partition(rows[1 - side, first:end], codes[view], cut, children)
            nodes.source[t, node], nodes.cut[t, node], nodes.child[t, node] = view, cut, count
            surplus[node, 0] = gain * scale - bar
            outlook = 1.0 if surplus[node, 0] > 0 else hopeful - 1
            sums[count] = histograms[node, place]
            sums[count + 1] = sums[node] - sums[count]
            spans[count, 0], spans[count, 1] = first, first + left
            spans[count + 1, 0], spans[count + 1, 1] = first + left, end
            for child in range(count, count + 2):
                spans[child, 2], surplus[child, 1] = level + 1, outlook
            if level + 1 < rules.depth and outlook >= 0:
                right = int64(2 * left > end - first)
                small, large = histograms[count + right], histograms[count + 1 - right]
                _count(codes, seen, children[left:] if right else children[:left], packed, small)
                parent = histograms[node]
                for cell in range(len(parent)):
                    large[cell] = parent[cell] - small[cell]
            count += 2
        node += 1
    nodes.count[t] = count


@helper
def _count(
    codes: np.ndarray, seen: np.ndarray, rows: np.ndarray, packed: np.ndarray, histogram: np.ndarray
) -> None:
    """For each view, the running totals of these rows over its bins."""
    for cell in range(len(histogram)):
        histogram[cell] = 0
    for first in range(0, len(seen), ABREAST):
        a, b = codes[seen[first]], codes[seen[first + 1]]
        c, d = codes[seen[first + 2]], codes[seen[first + 3]]
        cells = histogram[first * BINS :]
        for i in range(len(rows)):
            row = rows[i]
            value = packed[row]
            cells[a[row]] += value
            cells[uint64(BINS) + b[row]] += value
            cells[uint64(2 * BINS) + c[row]] += value
            cells[uint64(3 * BINS) + d[row]] += value
        for view in range(ABREAST):
            running = 0
            for code in range(BINS):
                running += cells[view * BINS + code]
                cells[view * BINS + code] = running


@helper(fastmath=True)
def _best_cut(running: np.ndarray, total: int, l2: float, least: float) -> tuple[float, int]:
    """The largest gain, and its place among the running totals.

    Positive floats order as their bits do, so one integer maximum finds both, and vectorises.
    """
    g, h, best = float32(int32(total >> 32)), float32(int32(total & LOW_HALF)), 0
    if h < 2 * least:
        return 0.0, 0
    whole = g * g / (h + l2)
    for place in range(len(running)):
        g_left, h_left = float32(int32(running[place] >> 32)), float32(int32(running[place]))
        g_right, h_right = g - g_left, h - h_left
        gain = g_left * g_left / (h_left + l2) + g_right * g_right / (h_right + l2) - whole
        gain = gain if min(h_left, h_right) >= least else float32(0)
        best = max(best, (int64(float32(gain).view(int32)) << 32) + (LOW_HALF - place))
    return float(int32(best >> 32).view(float32)), LOW_HALF - (best & LOW_HALF)


@helper
def _middle(running: np.ndarray, view: int) -> int:
    """The place of a view's most even cut."""
    half, best = (running[BINS - 1] & LOW_HALF) // 2, view * BINS
    for place in range(best, best + BINS):
        if abs((running[place] & LOW_HALF) - half) < abs((running[best] & LOW_HALF) - half):
            best = place
    return best


@helper
def _partition(rows: np.ndarray, codes: np.ndarray, cut: int, out: np.ndarray) -> int:
    """Put the rows at or below the cut in the front of ``out``, and the rest behind them."""
    front, back = uint64(0), uint64(len(rows) - 1)
    for i in range(len(rows)):
        row = rows[i]
        above = uint64(codes[row] > cut)
        out[front] = out[back] = row
        front, back = front + (above ^ uint64(1)), back - above
    return int64(front)


@helper
def _settle(
    units: tuple[float, float, float],
    rules: Rules,
    scratch: _Scratch,
    nodes: Nodes,
    t: int,
    raw: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Prune tree t from the bottom up, and move each row by its leaf's Newton step."""
    _, rows, _, spans, sums, surplus = scratch
    (g, h, bar), child, value = units, nodes.child[t], nodes.value[t]
    for node in range(nodes.count[t] - 1, -1, -1):
        below = child[node]
        branch = surplus[node, 0] + surplus[below, 1] + surplus[below + 1, 1] if below else 0.0
        surplus[node, 1] = max(branch, 0.0)
    for node in range(nodes.count[t]):
        below, cut_off = child[node], surplus[node, 1] < 0
        if not cut_off:
            step = (sums[node] >> 32) * g / ((sums[node] & LOW_HALF) * h + rules.l2)
            value[node] = rules.rate * min(max(step, -LONGEST_STEP), LONGEST_STEP)
        if not below:  # only the nodes that were never split still have their rows together
            members, step = rows[spans[node, 2] % 2, spans[node, 0] : spans[node, 1]], value[node]
            for i in range(len(members)):
                raw[members[i]] += step
        elif surplus[node, 1] > 0:
            gains[nodes.source[t, node]] += surplus[node, 0] + bar
        else:
            child[node] = 0
            value[below] = value[below + 1] = value[node]
            surplus[below, 1] = surplus[below + 1, 1] = -1.0


@kernel
def predict(codes: np.ndarray, nodes: Nodes, n_trees: int, raw: np.ndarray) -> None:
    """Add the trees' values to ``raw``: outputs x the rows of ``codes``."""
    at = np.empty(raw.shape[1], uint8)
    for t in range(n_trees):
        for i in range(len(at)):
            at[i] = 0
        for node in range(nodes.count[t]):  # a pass over all rows vectorises, and a walk does not
            here, child, cut = uint8(node), nodes.child[t, node], nodes.cut[t, node]
            if child:
                x = codes[nodes.source[t, node]]
                for i in range(len(at)):
                    at[i] = uint8(child + (x[i] > cut)) if at[i] == here else at[i]
        value, out = nodes.value[t], raw[t % len(raw)]
        for i in range(len(at)):
            out[i] += value[at[i]]
