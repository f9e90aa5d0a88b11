"""JSON Lines, and JSON that is an array of records."""

import json
import re
from pathlib import Path

import polars as pl

from featsift.errors import InputError
from featsift.files.encoding import lines_of
from featsift.files.job import Job
from featsift.files.unpacking import start_of

OPENING = r'\s*(\[\s*)?\{\s*["}]'
# Python writes NaN and Infinity, which JSON does not have.
_STRING_OR_CONSTANT = re.compile(r'("(?:[^"\\]|\\.)*")|(NaN|-?Infinity)')


def read_json(path: Path, job: Job) -> pl.LazyFrame:
    """The records, with a column for each key that any of them has."""
    is_array = b"[" in start_of(path, 1000).partition(b"{")[0]
    with (copy := job.file()).open("w", encoding="utf-8") as out:
        for number, line in enumerate(lines_of(path), 1):
            if "NaN" in line or "Infinity" in line:
                line = _STRING_OR_CONSTANT.sub(lambda found: found[1] or f'"{found[2]}"', line)
            try:
                json.loads("{}" if is_array or line.isspace() else line)
            except (ValueError, RecursionError):
                raise InputError(f"line {number} is not valid JSON for one record") from None
            out.write(line.rstrip("\r\n") + "\n")
    if is_array:
        return pl.read_json(copy, infer_schema_length=None).lazy()
    records = job.hold(pl.scan_ndjson(copy, infer_schema_length=None))
    if all(dtype.is_nested() for dtype in records.collect_schema().dtypes()):
        raise InputError("the JSON has no plain values; save the table as one record a line")
    return records
