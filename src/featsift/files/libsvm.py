"""libsvm and SVMlight text: on each line a label, and the ``index:value`` of all that is not 0."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from featsift.errors import InputError
from featsift.files import limits
from featsift.files.job import Job

LABEL = "label"
OPENING = r"(\s*(#.*|[-+\d.eE]+[ \t\r]*\n))*+\s*[-+\d.,eE]+([ \t]+qid:\d+)?[ \t]+\d+:[-+\w.]+\s"


def read_sparse(path: Path) -> tuple[Any, list[str]]:
    """A sparse matrix with the label first, and its columns' names. Index 7 is always x7."""
    import scipy.sparse
    from sklearn.datasets import load_svmlight_file

    try:
        with path.open("rb") as file:
            values, labels, queries = load_svmlight_file(file, zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"libsvm lines hold one label, then index:value pairs: {error}") from None
    first = int(not (values.indices == 0).any())
    limits.check(values.shape[1] - first, limits.COLUMNS, "the table", "columns")
    given = {LABEL: labels} | ({"qid": queries} if len(queries) == len(labels) else {})
    matrix = scipy.sparse.hstack([np.column_stack([*given.values()]), values[:, first:]], "csc")
    return matrix, [*given, *(f"x{index}" for index in range(first, values.shape[1]))]


def read_libsvm(path: Path, job: Job) -> pl.LazyFrame:
    """The table with its zeros. A column to be copied is there even if no line mentions it."""
    matrix, names = read_sparse(path)
    wanted = set(job.copied or names)
    positions = {name: n for n, name in enumerate(names) if name in wanted}
    limits.check_shape(matrix.shape[0], len(wanted))
    values = matrix[:, list(positions.values())].toarray(order="F")
    zeros = {name: 0.0 for name in wanted - {*positions} if re.fullmatch(r"x\d+", name)}
    return pl.LazyFrame(dict(zip(positions, values.T, strict=True)) | zeros)
