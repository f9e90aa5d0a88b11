"""The two-step way to open a large file, until its caller uses `load`."""

import os
from types import SimpleNamespace
from typing import Any

from featsift.files.job import Job
from featsift.files.reading import load


def is_large(path: Any, limit: int) -> bool:
    return os.path.isdir(path) or (os.path.isfile(path) and 8 * os.path.getsize(path) > limit)


def scan(path: Any, options: Any, memory_limit: int) -> Any:
    table, scratch = load(path, options, memory_limit), Job(options)
    table.frame.lazy().sink_parquet(file := scratch.file())
    return SimpleNamespace(parquet=[file], notes=table.notes, spellings=table.spellings, s=scratch)
