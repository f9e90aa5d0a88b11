import json

import numpy as np
import pytest
from scipy.special import xlogy

import featsift as fs


def even_bins(sizes, wanted):
    bins, current, held, aim = [], 0, 0, sum(sizes) / wanted
    for k, size in enumerate(sizes):
        if held and abs(held + size - aim) >= abs(held - aim):
            current, held = current + 1, 0
            aim = sum(sizes[k:]) / (wanted - current)
        bins.append(current)
        held += size
    return np.array(bins)


def naive_matrix(x, y):
    """The normalised information of each (rows, columns) grid, with y cut evenly."""
    order = np.argsort(x, kind="stable")
    x, y, n = x[order], y[order], len(x)
    budget, matrix = max(n**0.6, 4), {}
    _, y_level, y_sizes = np.unique(y, return_inverse=True, return_counts=True)
    for rows in range(2, int(budget / 2) + 1):
        most, row = int(budget / rows), even_bins(y_sizes, rows)[y_level]
        label = row.astype(float)
        for k, value in enumerate(np.unique(x)):
            if len(set(row[x == value])) > 1:
                label[x == value] = -1 - k
        clump = np.r_[0, np.cumsum(np.diff(label) != 0)]
        if clump[-1] + 1 > 15 * most:
            clump = even_bins(np.bincount(clump), 15 * most)[clump]
        counts = np.zeros((clump[-1] + 2, row.max() + 1))
        np.add.at(counts, (clump + 1, row), 1)
        cells = np.maximum(counts.cumsum(0)[None] - counts.cumsum(0)[:, None], 0)
        cost = xlogy(cells.sum(2), cells.sum(2)) - xlogy(cells, cells).sum(2)
        cost[np.tril_indices(len(cost), -1)] = np.inf
        least = cost[0]
        for width in range(2, most + 1):
            least = (least[:, None] + cost).min(0)
            matrix[rows, width] = (cost[0, -1] - least[-1]) / n / np.log(min(width, row.max() + 1))
    return matrix


def shapes(n, seed):
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, n))
    yield x, noise
    yield x, x + noise
    yield x, np.sin(4 * x) + 0.3 * noise
    yield np.round(8 * x), np.round(4 * (x**2 + noise)) / 2
    yield np.where(x > 0.5, x, 0), (x + noise > 0).astype(float)


@pytest.mark.parametrize(("n", "seed"), [(15, 0), (150, 1), (400, 2), (400, 3), (1100, 4)])
def test_all_three_match_a_naive_twin(n, seed):
    for x, y in shapes(n, seed):
        y_even, x_even = naive_matrix(x, y), naive_matrix(y, x)
        chosen = [v for (r, w), v in y_even.items() if w < r]
        chosen += [v for (r, w), v in x_even.items() if w <= r]
        expected = {
            "mic": max(*y_even.values(), *x_even.values()),
            "mic_e": max(chosen),
            "tic_e": np.mean(chosen),
        }
        for method, value in expected.items():
            assert fs.score(x[:, None], y, method).values[0] == pytest.approx(value, abs=1e-10)


def test_all_three_match_minepy(shared):
    for case in json.loads((shared / "reference" / "mic.json").read_text())["cases"]:
        x = np.array(case["x"])[:, None]
        found = [fs.score(x, case["y"], method).values[0] for method in ("mic", "mic_e", "tic_e")]
        expected = case["mic_approx"]["mic"], case["mic_e"]["mic"], case["mic_e"]["tic_normalised"]
        assert found == pytest.approx(expected, abs=1e-10), case["name"]


def test_a_parabola_scores_one():
    x = np.random.default_rng(0).uniform(-1, 1, 10_000)
    assert fs.score(x[:, None], x**2, "mic").values[0] == 1


def test_the_published_sine_example():
    x = np.linspace(0, 1, 1000)
    y = np.sin(10 * np.pi * x) + x
    assert fs.score(x[:, None], y, "mic").values[0] == 1
    assert fs.score(x[:, None], y, "mic_e").values[0] == pytest.approx(0.7689, abs=5e-5)


def test_a_lopsided_column_is_told_its_ceiling():
    x = (np.arange(1000) % 10 == 0).astype(float)
    scores = fs.score(x[:, None], x, "mic")
    assert scores.values[0] == pytest.approx(0.469, abs=1e-3)
    assert "0.47" in scores.notes[0]
