"""JSON Lines, and JSON that is an array of records."""

import json
import re
from pathlib import Path

import polars as pl

from featsift.errors import InputError
from featsift.files.encoding import lines_of
from featsift.files.source import Scratch

# Python writes NaN and Infinity, which JSON does not have.
_STRING_OR_CONSTANT = re.compile(r'("(?:[^"\\]|\\.)*")|(NaN|-?Infinity)')


def is_json(path: Path) -> bool:
    """Whether UTF-8 text is named as JSON, or opens with a record or an array of them."""
    named = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    opening = _opening(path)
    return opening.startswith(('{"', '[{"')) or (named and bool(opening))


def read_json(path: Path, scratch: Scratch) -> pl.LazyFrame:
    """The records, with a column for each key that any of them has."""
    copy = scratch.file()
    with copy.open("w", encoding="utf-8") as out:
        out.writelines(_standard(line.rstrip("\r\n")) + "\n" for line in lines_of(path))
    if _opening(path).startswith("["):
        return pl.read_json(copy, infer_schema_length=None).lazy()
    records = pl.scan_ndjson(copy, infer_schema_length=None)
    try:
        dtypes = records.collect_schema().dtypes()
    except pl.exceptions.PolarsError:
        _name_the_bad_line(copy)
        raise
    if all(dtype.is_nested() for dtype in dtypes):
        raise InputError("the JSON has no plain values; save the table as one record a line")
    return records


def _opening(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return "".join(file.read(1000).split())


def _standard(line: str) -> str:
    if "NaN" not in line and "Infinity" not in line:
        return line
    return _STRING_OR_CONSTANT.sub(lambda found: found[1] or f'"{found[2]}"', line)


def _name_the_bad_line(path: Path) -> None:
    for number, line in enumerate(lines_of(path), 1):
        try:
            json.loads(line.strip() or "{}")
        except (ValueError, RecursionError):
            raise InputError(
                f"line {number} is not valid JSON; each line must be one whole record"
            ) from None
