"""Weka's ARFF, dense or sparse. No maintained library reads both, with strings and dates."""

import csv
import re
from pathlib import Path
from typing import Any

import polars as pl

from featsift.errors import InputError
from featsift.files import limits
from featsift.files.encoding import lines_of
from featsift.files.header import name_columns
from featsift.files.job import Job

OPENING = r"(?i)(\s*%.*)*+\s*@relation\b"
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_TYPES: dict[str, Any] = {"{": pl.Categorical, "string": pl.String, "date": pl.String}
_TYPES |= dict.fromkeys(("numeric", "real", "integer"), pl.Float64)
_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "a": "%p", "mm": "%M", "ss": "%S", "SSS": "%3f"}


def read_arff(path: Path, job: Job) -> pl.LazyFrame:
    """The instances. Nominal attributes are categories, even where their levels are digits."""
    tokens = ([t for t in _TOKEN.findall(line) if t[0] != "%"] for line in lines_of(path))
    lines = ((number, found) for number, found in enumerate(tokens, 1) if found)
    names, dtypes, layouts = [], [], {}
    zeros: dict[str, str] = {}
    for number, (keyword, *words) in lines:
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            if len(words) < 2 or (kind := words[1].lower().partition("[")[0]) not in _TYPES:
                raise InputError(f"line {number}: an attribute must be numeric, nominal or text")
            names.append(_value(words[0]))
            dtypes.append(_TYPES[kind])
            if kind == "date":
                java = _value(words[2]) if words[2:] else "yyyy-MM-dd'T'HH:mm:ss"
                layouts[names[-1]] = re.sub(
                    r"([A-SU-Za-z])\1*|'", lambda m: _FIELDS.get(m[0], ""), java
                )
            zeros[str(len(zeros))] = words[2] if kind == "{" and words[2:] else "0"
    limits.check_shape(sum(line.lstrip()[:1] == "{" for line in lines_of(path)), len(names))
    with (copy := job.file()).open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        for number, cells in lines:
            if "{" in cells[1:]:
                raise InputError(f"line {number} has an instance weight; make it an attribute")
            if cells[0] == "{":  # What a sparse row leaves out is 0, or the first level.
                given = dict(zip(cells[1::2], cells[2::2], strict=False))
                cells = [*(zeros | given).values()] if cells[2 * len(given) + 1 :] == ["}"] else []
            if len(cells) != len(names):
                raise InputError(f"line {number} does not fit the {len(names):,} attributes")
            writer.writerow(map(_value, cells))
    schema = dict(zip(name_columns(names), dtypes, strict=True))
    frame = pl.scan_csv(copy, has_header=False, schema=schema, null_values="")
    return job.hold(frame.with_columns(pl.col(n).str.to_datetime(f) for n, f in layouts.items()))


def _value(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token == "?" else token
    return re.sub(
        r"\\(.)", lambda m: {"n": "\n", "r": "\r", "t": "\t"}.get(m[1], m[1]), token[1:-1]
    )
