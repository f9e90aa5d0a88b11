"""Handing a View's columns to a function, in blocks that suit the cache, memory and cluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from featsift import parallel
from featsift.data.base import Source
from featsift.data.blocks import Block
from featsift.data.sources import LazySource, SparseSource
from featsift.data.view import View
from featsift.errors import InputError

BLOCK_CELLS, PIECE_CELLS = 400_000, 150_000
# A block with fewer cells would cost more in Python than in its kernels.
FEWEST_CELLS = 20_000
# Reading a cell, converting it, sorting it and a method's own scratch space.
BYTES_PER_CELL = 32
# Several tasks a worker keep the cores level, and scratch space below the table's size.
TASKS_EACH = 4


def scan(
    data: View, function: Callable[..., Any], shared: tuple, label: str | None, dense: bool
) -> list[Any]:
    """On disk or on a cluster, a task is a part of the source, to load and cut in blocks."""
    if not (data.source.on_disk or parallel.on_cluster()):
        return _scan_blocks(data, function, shared, label, dense)
    spans = spans_of(data.n_columns, part_width(data))
    covariates = data.covariates.columns
    parts = [data.source.part(np.append(data.columns[span], covariates)) for span in spans]
    frame = replace(data, source=data.source.part(data.columns[:0]))
    nested = parallel.run(_scan_part, parts, frame, function, dense, *shared, label=label)
    return [result for results in nested for result in results]


def spans_of(count: int, width: int) -> list[slice]:
    """Even slices of ``count`` things, none wider than ``width``."""
    parts = max(1, -(-count // width))
    return [slice(count * k // parts, count * (k + 1) // parts) for k in range(parts)]


def pieces(count: int, cells_each: int, fewest: int = 1) -> list[slice]:
    """Slices of about ``fewest`` rows or columns, or as many more as fit the cache.

    They do not depend on the number of workers, so neither does a sum over them.
    """
    return spans_of(count, max(fewest, PIECE_CELLS // max(cells_each, 1)))


def part_width(data: View) -> int:
    """How many columns one worker may load at a time."""
    column_bytes = BYTES_PER_CELL * data.source.n_rows
    if data.source.on_disk and column_bytes > data.memory_limit:
        raise InputError(
            f"one column of {data.source.n_rows:,} rows needs {column_bytes / 1e6:,.1f} MB; "
            "raise memory_limit (--memory-limit) to at least that"
        )
    fitting = data.memory_limit // (column_bytes * parallel.workers())
    tasks = TASKS_EACH * parallel.cluster_cores() if parallel.on_cluster() else parallel.workers()
    spread = -(-data.n_columns // tasks)
    return max(1, spread if data.is_sparse else min(fitting, spread))


def _block_width(data: View, dense: bool) -> int:
    cells: float = data.n_rows
    if isinstance(data.source, SparseSource) and not dense:
        cells = 1 + data.source.matrix.nnz / len(data.source.kinds)
    # Columns of a C-ordered array come cheaper by the cache line.
    room = BLOCK_CELLS * (1 if data.row_major is None else 2)
    share = data.n_columns // (TASKS_EACH * parallel.workers())
    return max(1, int(FEWEST_CELLS / cells), min(int(room / cells), share))


def _scan_part(
    part: Source, frame: View, function: Callable[..., Any], dense: bool, *shared: Any
) -> list[Any]:
    columns = np.arange(len(part.kinds))
    source = part.load(columns) if isinstance(part, LazySource) else part
    return _scan_blocks(frame.on(source), function, shared, None, dense)


def _scan_blocks(
    data: View, function: Callable[..., Any], shared: tuple, label: str | None, dense: bool
) -> list[Any]:
    of_rows = data.__dict__.setdefault("_of_rows", {})

    def visit(span: slice) -> Any:
        return function(Block(data.take(columns=span), of_rows), *shared)

    spans = spans_of(data.n_columns, _block_width(data, dense))
    return parallel.run(visit, spans, label=label, local=True)
